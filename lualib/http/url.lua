-- Takes URLs apart.
local core = require "http.core"

---@class http.url
return {
	---Splits a request's target into the decoded path and the query as it came.
	---@type fun(target: string): path: string, query: string
	parse = core.split_target,
	---Decodes a query or a form. A name that repeats gives a list.
	---@type fun(query: string): table<string, string|string[]>
	parse_query = core.parse_query,
}
