std = "lua54"
max_line_length = 140
-- The conformance cases are input data.
exclude_files = { "test/conformance/**", ".tools/**" }
read_globals = { "SERVICE_NAME", "SERVICE_PATH" }
files["**/*_test.lua"] = { std = "+busted" }
-- Declarations have no bodies.
files["lualib/types"] = { unused_args = false }
