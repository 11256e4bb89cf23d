---@meta _

-- The globals that exist only under luanet test.

---Groups tests and their hooks. Blocks may nest. Raises inside a test.
---@param name string
---@param declare fun() declares the tests of the block
function describe(name, declare) end

---Declares a test. Raises inside a test.
---@param name string
---@param body? fun() runs as a task; without it the test is pending
function it(name, body) end

---Declares a test that is not written yet. Inside a test, ends that one as pending.
---@param name? string
function pending(name) end

---Runs hook before each test of the block. Raises inside a test.
---@param hook fun()
function before_each(hook) end

---Runs hook after each test of the block. Raises inside a test.
---@param hook fun()
function after_each(hook) end

---Runs hook once, before the block's first test. What it launches lives until the block ends. Raises inside a test.
---@param hook fun()
function setup(hook) end

---Runs hook once, after the block's last test. Raises inside a test.
---@param hook fun()
function teardown(hook) end

---Runs cleanup when the running test has ended, however it did.
---@param cleanup fun()
function finally(cleanup) end

context = describe
lazy_setup = setup
lazy_teardown = teardown

---@alias luanet.ValueCheck fun(value: any, note?: any): ...
---@alias luanet.PairCheck fun(wanted: any, got: any, note?: any): ...
---@alias luanet.NearCheck fun(wanted: number, got: any, tolerance: number, note?: any): ...
---@alias luanet.TextCheck fun(pattern: string, text: any, init?: integer|string, plain?: boolean, note?: any): ...
---@alias luanet.ErrorCheck fun(action: function, wanted?: any, note?: any): ...
---@alias luanet.ErrorTextCheck fun(action: function, pattern: string, init?: integer, plain?: boolean): ...

---Lua's assert, with checks. One that fails raises with the note, what was wanted and what came. One that holds returns its arguments.
---The words is, are, has and does may stand before a check, and so may not and no, which negate it. Join them with dots or underscores.
---@class luanet.Assert
---@field is luanet.Assert
---@field are luanet.Assert
---@field has luanet.Assert
---@field does luanet.Assert
---@field is_not luanet.Assert negates what follows
---@field are_not luanet.Assert negates what follows
---@field has_no luanet.Assert negates what follows
---@field does_not luanet.Assert negates what follows
---@field no luanet.Assert negates what follows
---@field equal luanet.PairCheck holds if wanted == got
---@field equals luanet.PairCheck is equal
---@field same luanet.PairCheck compares tables by content, and names the first difference
---@field near luanet.NearCheck holds if got is a number within tolerance of wanted
---@field matches luanet.TextCheck holds if string.find finds the pattern. A string in the place of init is the note
---@field match luanet.TextCheck is matches
---@field has_error luanet.ErrorCheck holds if action raises: an error that contains wanted, if that is a string, or else is the same
---@field error luanet.ErrorCheck is has_error
---@field errors luanet.ErrorCheck is has_error
---@field has_no_error luanet.ErrorCheck negates has_error
---@field has_no_errors luanet.ErrorCheck negates has_error
---@field error_matches luanet.ErrorTextCheck holds if action raises an error that matches the pattern
---@field are_equal luanet.PairCheck
---@field is_equal luanet.PairCheck
---@field are_not_equal luanet.PairCheck
---@field is_not_equal luanet.PairCheck
---@field not_equal luanet.PairCheck
---@field are_equals luanet.PairCheck
---@field is_equals luanet.PairCheck
---@field are_not_equals luanet.PairCheck
---@field is_not_equals luanet.PairCheck
---@field not_equals luanet.PairCheck
---@field are_same luanet.PairCheck
---@field is_same luanet.PairCheck
---@field are_not_same luanet.PairCheck
---@field is_not_same luanet.PairCheck
---@field not_same luanet.PairCheck
---@field are_near luanet.NearCheck
---@field is_near luanet.NearCheck
---@field are_not_near luanet.NearCheck
---@field is_not_near luanet.NearCheck
---@field not_near luanet.NearCheck
---@field not_matches luanet.TextCheck
---@field does_not_match luanet.TextCheck
---@field is_true luanet.ValueCheck holds if the value is true itself
---@field is_not_true luanet.ValueCheck
---@field not_true luanet.ValueCheck
---@field True luanet.ValueCheck
---@field is_false luanet.ValueCheck holds if the value is false itself
---@field is_not_false luanet.ValueCheck
---@field not_false luanet.ValueCheck
---@field False luanet.ValueCheck
---@field is_nil luanet.ValueCheck holds if the value is nil
---@field is_not_nil luanet.ValueCheck
---@field not_nil luanet.ValueCheck
---@field Nil luanet.ValueCheck
---@field is_truthy luanet.ValueCheck holds if the value is neither false nor nil
---@field is_not_truthy luanet.ValueCheck
---@field not_truthy luanet.ValueCheck
---@field truthy luanet.ValueCheck
---@field is_falsy luanet.ValueCheck holds if the value is false or nil
---@field is_not_falsy luanet.ValueCheck
---@field not_falsy luanet.ValueCheck
---@field falsy luanet.ValueCheck
---@field is_boolean luanet.ValueCheck holds if the value is a boolean
---@field is_not_boolean luanet.ValueCheck
---@field not_boolean luanet.ValueCheck
---@field boolean luanet.ValueCheck
---@field is_number luanet.ValueCheck holds if the value is a number
---@field is_not_number luanet.ValueCheck
---@field not_number luanet.ValueCheck
---@field number luanet.ValueCheck
---@field is_string luanet.ValueCheck holds if the value is a string
---@field is_not_string luanet.ValueCheck
---@field not_string luanet.ValueCheck
---@field string luanet.ValueCheck
---@field is_table luanet.ValueCheck holds if the value is a table
---@field is_not_table luanet.ValueCheck
---@field not_table luanet.ValueCheck
---@field table luanet.ValueCheck
---@field is_function luanet.ValueCheck holds if the value is a function
---@field is_not_function luanet.ValueCheck
---@field not_function luanet.ValueCheck
---@field Function luanet.ValueCheck
---@field is_userdata luanet.ValueCheck holds if the value is a userdata
---@field is_not_userdata luanet.ValueCheck
---@field not_userdata luanet.ValueCheck
---@field userdata luanet.ValueCheck
---@field is_thread luanet.ValueCheck holds if the value is a thread
---@field is_not_thread luanet.ValueCheck
---@field not_thread luanet.ValueCheck
---@field thread luanet.ValueCheck
assert = {}
