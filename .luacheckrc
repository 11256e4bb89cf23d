std = "lua54"
max_line_length = 140
-- The conformance cases are input data.
exclude_files = { "test/conformance/**", ".tools/**" }
read_globals = { "SERVICE_NAME", "SERVICE_PATH" }
files["**/*_test.lua"] = { std = "+busted" }
-- Declarations have no bodies.
files["lualib/types"] = { unused_args = false }
-- These programs probe the compiler with code that is odd on purpose.
files["luabind/internal/lua/compiler/testdata"] = { ignore = { "213", "233", "311", "314", "511" } }
-- A workload holds values only to keep them alive.
files["test/bench"] = { ignore = { "241", "311" } }
files["lualib/types/globals.lua"] = { ignore = { "121" } }
files["lualib/types/testing.lua"] = { ignore = { "111", "113", "121" } }
