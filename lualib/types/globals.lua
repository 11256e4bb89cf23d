---@meta _

---The name that this service was launched by.
---@type string
SERVICE_NAME = ""

---The folder of this service's file, with its closing slash.
---@type string
SERVICE_PATH = ""

-- The rest exist only under luanet test.

---@param name string
---@param declare fun() declares the tests of the block
function describe(name, declare) end

---@param name string
---@param body? fun() runs as a task; without it the test is pending
function it(name, body) end

---@param name? string
function pending(name) end

---@type fun(hook: fun()), fun(hook: fun()), fun(hook: fun()), fun(hook: fun()), fun(hook: fun())
before_each, after_each, setup, teardown, finally = print, print, print, print, print

---@diagnostic disable: inject-field
---@type table<string, function>, table<string, function>, table<string, function>, table<string, function>
assert.are, assert.are_not, assert.is, assert.is_not = {}, {}, {}, {}

---@type function, function, function, function, function, function
assert.is_true, assert.is_false, assert.is_nil, assert.is_not_nil, assert.matches, assert.has_error =
	print, print, print, print, print, print
