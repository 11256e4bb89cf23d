-- LPeg patterns written as text, in the syntax of LPeg's re module. Nothing here yields.
local lpeg = require "lpeg"

---@class re
local re = {}

local ANY = lpeg.P(1)
local NAME = "[%a_][%w_]*"

---What %name means when the definitions do not say.
local PREDEFINED = lpeg.locale { nl = lpeg.P "\n" }
for letter, class in pairs {
	a = "alpha", c = "cntrl", d = "digit", g = "graph", l = "lower", p = "punct", s = "space", u = "upper", w = "alnum", x = "xdigit",
} do
	PREDEFINED[letter], PREDEFINED[letter:upper()] = PREDEFINED[class], ANY - PREDEFINED[class]
end

---A recursive-descent parser that builds the pattern as it reads.
---@class re.Parser
---@field text string
---@field at integer the next byte to read
---@field definitions? table
---@field in_grammar? boolean
local Parser = {}
Parser.__index = Parser

---Reads what a Lua pattern matches right here.
---@param pattern string
---@return string? # its capture, or else its whole match
function Parser:raw(pattern)
	local first, last, captured = self.text:find("^" .. pattern, self.at)
	if not first then return nil end
	self.at = last + 1
	return captured or self.text:sub(first, last)
end

function Parser:skip_blanks()
	repeat until not (self:raw "%s+" or self:raw "%-%-[^\n]*")
end

---As raw, after any blanks and comments.
---@param pattern string
---@return string?
function Parser:accept(pattern)
	self:skip_blanks()
	return self:raw(pattern)
end

function Parser:fail()
	self:skip_blanks()
	local near = self.text:sub(self.at, self.at + 20)
	error(("pattern error near '%s%s'"):format(near, self.at + 20 < #self.text and "..." or ""), 0)
end

---@param pattern string
---@return string
function Parser:expect(pattern)
	return self:accept(pattern) or self:fail() --[[@as string]]
end

---@return boolean # whether `name <-` comes next
function Parser:at_rule()
	local start = self.at
	local found = self:accept(NAME) and self:accept "<%-"
	self.at = start
	return found ~= nil
end

---@return string?
function Parser:quoted()
	return self:accept "'([^']*)'" or self:accept '"([^"]*)"'
end

---@return any # what the definitions hold under the name that comes next
function Parser:definition()
	local name = self:expect(NAME)
	return self.definitions and self.definitions[name] or error("undefined name: " .. name, 0)
end

---@return any # the pattern for a %name that comes next, or nil
function Parser:named_class()
	local name = self:raw("%%(" .. NAME .. ")")
	if not name then return nil end
	return lpeg.P(self.definitions and self.definitions[name] or PREDEFINED[name] or error(("name '%s' undefined"):format(name), 0))
end

---@return any pattern for a class whose [ has been read
function Parser:class()
	local opening = self.at - 1
	local negated, members = self:raw "%^", lpeg.P(false)
	repeat
		local item = self:named_class()
		if not item then
			local low = self:raw "."
			if not low then
				self.at = opening
				self:fail()
			end
			item = lpeg.R(low .. (self:raw "%-([^%]])" or low))
		end
		members = members + item
	until self:raw "%]"
	return negated and ANY - members or members
end

---@param closing string
---@return any pattern
function Parser:enclosed(closing)
	local pattern = self:expression()
	self:expect(closing)
	return pattern
end

---@param name string
---@return any pattern
function Parser:reference(name)
	return self.in_grammar and lpeg.V(name) or error(("rule '%s' used outside a grammar"):format(name), 0)
end

---@param subject string
---@param at integer
---@param earlier any
---@return integer|false
local function repeats(subject, at, earlier)
	return type(earlier) == "string" and subject:sub(at, at + #earlier - 1) == earlier and at + #earlier
end

---@return any pattern or nil if none begins here
function Parser:primary()
	local literal = self:quoted()
	if literal then return lpeg.P(literal) end
	if self:raw "%(" then return self:enclosed "%)" end
	if self:raw "%[" then return self:class() end
	if self:raw "%." then return ANY end
	if self:raw "{}" then return lpeg.Cp() end
	if self:raw "{~" then return lpeg.Cs(self:enclosed "~}") end
	if self:raw "{|" then return lpeg.Ct(self:enclosed "|}") end
	if self:raw "{:" then
		local name = self:raw("(" .. NAME .. "):")
		return lpeg.Cg(self:enclosed ":}", name)
	end
	if self:raw "{" then return lpeg.C(self:enclosed "}") end
	local group = self:raw("=(" .. NAME .. ")")
	if group then return lpeg.Cmt(lpeg.Cb(group), repeats) end
	local rule = self:raw("<(" .. NAME .. ")>") or not self:at_rule() and self:raw(NAME)
	return rule and self:reference(rule) or self:named_class()
end

---@param pattern any
---@param count string digits, perhaps signed
---@return any pattern
local function repeated(pattern, count)
	local times = tonumber(count) --[[@as integer]]
	if count:find "^[+-]" then return pattern ^ times end
	if times == 0 then return lpeg.P(true) end
	local half = repeated(pattern, tostring(times // 2))
	return times % 2 == 0 and half * half or half * half * pattern
end

---What each operator after a pattern makes of it.
---@type [string, fun(pattern: any, parser: re.Parser): any][]
local SUFFIXES = {
	{ "%+", function(pattern) return pattern ^ 1 end },
	{ "%*", function(pattern) return pattern ^ 0 end },
	{ "%?", function(pattern) return pattern ^ -1 end },
	{ "%^", function(pattern, parser) return repeated(pattern, parser:expect "[+-]?%d+") end },
	{ "%->", function(pattern, parser)
		if parser:accept "{}" then return lpeg.Ct(pattern) end
		local number = parser:accept "%d+"
		return pattern / (number and tonumber(number) or parser:quoted() or parser:definition())
	end },
	{ "=>", function(pattern, parser) return lpeg.Cmt(pattern, parser:definition()) end },
	{ ">>", function(pattern, parser) return pattern % parser:definition() end },
	{ "~>", function(pattern, parser) return lpeg.Cf(pattern, parser:definition()) end },
}

---@param pattern any
---@return any pattern with the operators that follow applied
function Parser:suffixed(pattern)
	for _, suffix in ipairs(SUFFIXES) do
		if self:accept(suffix[1]) then return self:suffixed(suffix[2](pattern, self)) end
	end
	return pattern
end

---@return any pattern or nil if none begins here
function Parser:term()
	local prefix = self:accept "[&!]"
	if prefix then
		local operand = self:term() or self:fail()
		return prefix == "&" and #operand or -operand
	end
	local pattern = self:primary()
	return pattern and self:suffixed(pattern)
end

---@return any pattern
function Parser:alternatives()
	local choice = lpeg.P(false)
	repeat
		local sequence = lpeg.P(true)
		for term in self.term, self do sequence = sequence * term end
		choice = choice + sequence
	until not self:accept "/"
	return choice
end

---@return any pattern for a grammar or a plain expression
function Parser:expression()
	if not self:at_rule() then return self:alternatives() end
	local rules, outer = {}, self.in_grammar
	self.in_grammar = true
	repeat
		local name = self:expect(NAME)
		self:expect "<%-"
		if rules[name] then error(("'%s' already defined as a rule"):format(name), 0) end
		rules[1], rules[name] = rules[1] or name, self:alternatives()
	until not self:at_rule()
	self.in_grammar = outer
	return lpeg.P(rules)
end

---Makes an LPeg pattern. Raises if the text is no pattern.
---@param text string|userdata a pattern is returned as it is
---@param definitions? table what names after %, ->, => and >> stand for
---@return any pattern
function re.compile(text, definitions)
	if lpeg.type(text) then return text end
	if type(text) ~= "string" then error(("bad argument #1 to 'compile' (string expected, got %s)"):format(type(text)), 2) end
	return setmetatable({ text = text, at = 1, definitions = definitions }, Parser):enclosed "$"
end

---@param make fun(key: any): any
---@return table # that makes what it lacks, and keeps it until the next collection
local function cache(make)
	return setmetatable({}, { __mode = "v", __index = function(made, key)
		local value = make(key)
		made[key] = value
		return value
	end })
end

local compiled = cache(re.compile)
local searches = cache(function(text)
	return lpeg.P { lpeg.Cp() * (compiled[text] / 0) * lpeg.Cp() + ANY * lpeg.V(1) }
end)

---Matches at one position, as lpeg.match does.
---@param subject string
---@param pattern string|userdata
---@param init? integer
---@return any ... the captures, or the position after the match, or nil
function re.match(subject, pattern, init)
	return compiled[pattern]:match(subject, init)
end

---Returns where the first match begins and ends, or nil.
---@param subject string
---@param pattern string|userdata
---@param init? integer
---@return integer? first
---@return integer? last
function re.find(subject, pattern, init)
	local first, beyond = searches[pattern]:match(subject, init)
	if not first then return nil end
	return first, beyond - 1
end

---Replaces every match.
---@param subject string
---@param pattern string|userdata
---@param replacement string|table|function as after LPeg's / operator
---@return string
function re.gsub(subject, pattern, replacement)
	return lpeg.Cs((compiled[pattern] / replacement + ANY) ^ 0):match(subject)
end

---Does nothing: luanet has the C locale only.
function re.updatelocale() end

return re
