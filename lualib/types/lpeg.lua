---@meta lpeg

---@alias lpeg.Source lpeg.Pattern|string|integer|boolean|table<any, any>|function whatever lpeg.P takes

---a * b is a sequence, a + b an ordered choice, and a - b is a where b does not match. #a and -a look ahead.
---a ^ n repeats at least n times, or at most -n. a / x passes the captures through a string, a number, a table or a function,
---and a % f folds them into the capture before. Repeating a pattern that can match nothing raises.
---@class lpeg.Pattern
---@operator mul(lpeg.Source): lpeg.Pattern
---@operator add(lpeg.Source): lpeg.Pattern
---@operator sub(lpeg.Source): lpeg.Pattern
---@operator div(any): lpeg.Pattern
---@operator mod(any): lpeg.Pattern
---@operator pow(integer): lpeg.Pattern
---@operator len: lpeg.Pattern
---@operator unm: lpeg.Pattern
---@field match fun(self: lpeg.Pattern, subject: string, init?: integer, ...: any): ... is lpeg.match

---Parsing expression grammars.
---@class lpeg
---@field version string
local lpeg = {}

---Matches at one position, and does not search. Raises beyond a limit, or if a capture refers to what is not there.
---@param pattern lpeg.Source
---@param subject string
---@param init? integer 1 by default
---@param ... any for Carg
---@return any ... the captures, or else the position after the match; nil if there is none
function lpeg.match(pattern, subject, init, ...) end

---Makes a pattern. A string matches itself, n any n bytes, and -n only where fewer are left. A boolean always or never matches.
---A function is called as by Cmt. A table is a grammar, whose item 1 is or names the first rule.
---Raises for a grammar with an undefined or a left-recursive rule.
---@param value lpeg.Source
---@return lpeg.Pattern
function lpeg.P(value) end

---Matches any one of these bytes.
---@param bytes string
---@return lpeg.Pattern
function lpeg.S(bytes) end

---Matches one byte in any of the ranges. Raises unless each has two bytes.
---@param ... string such as "az"
---@return lpeg.Pattern
function lpeg.R(...) end

---Matches one UTF-8 character in a range. Raises if the range is empty or outside Unicode.
---@param low integer
---@param high integer
---@return lpeg.Pattern
function lpeg.utfR(low, high) end

---Matches, and takes nothing, where pattern matches just before. Raises if that has captures, or no fixed length of up to 255.
---@param pattern lpeg.Source
---@return lpeg.Pattern
function lpeg.B(pattern) end

---Refers to a rule of the grammar that it is put in.
---@param rule any its key
---@return lpeg.Pattern
function lpeg.V(rule) end

---Captures the matched text, and then the captures inside.
---@param pattern lpeg.Source
---@return lpeg.Pattern
function lpeg.C(pattern) end

---Captures the matched text, with each capture inside put in the place of what it matched.
---@param pattern lpeg.Source
---@return lpeg.Pattern
function lpeg.Cs(pattern) end

---Captures a table of the captures inside. A named group becomes a field.
---@param pattern lpeg.Source
---@return lpeg.Pattern
function lpeg.Ct(pattern) end

---Captures these values, and takes nothing.
---@param ... any
---@return lpeg.Pattern
function lpeg.Cc(...) end

---Captures the position.
---@return lpeg.Pattern
function lpeg.Cp() end

---Captures one of the further arguments of match.
---@param n integer from 1
---@return lpeg.Pattern
function lpeg.Carg(n) end

---Captures the values of the latest finished group of that name.
---@param name any
---@return lpeg.Pattern
function lpeg.Cb(name) end

---Groups the captures inside. A named group gives values only to Cb and Ct.
---@param pattern lpeg.Source
---@param name? any
---@return lpeg.Pattern
function lpeg.Cg(pattern, name) end

---Folds the captures inside into one, from the left.
---@param pattern lpeg.Source
---@param combine fun(so_far: any, ...: any): any
---@return lpeg.Pattern
function lpeg.Cf(pattern, combine) end

---Asks a function as soon as pattern has matched. It returns a position or true to go on, and then any captures; or false to fail.
---@param pattern lpeg.Source
---@param decide fun(subject: string, position: integer, ...: any): ...
---@return lpeg.Pattern
function lpeg.Cmt(pattern, decide) end

---Returns the classes of the C locale: alnum, alpha, cntrl, digit, graph, lower, print, punct, space, upper and xdigit.
---@param into? table to fill
---@return table<string, lpeg.Pattern>
function lpeg.locale(into) end

---Tells a pattern from other values.
---@param value any
---@return "pattern"|nil
function lpeg.type(value) end

---Sets how many rule calls may be in progress in this service's matches. Raises below 1.
---@param calls integer 400 at first
function lpeg.setmaxstack(calls) end

return lpeg
