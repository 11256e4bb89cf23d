local lfs = require "lfs"

local function same(expected, ...)
	local values = table.pack(...)
	for i = 1, values.n do values[i] = tostring(values[i]) end
	local actual = table.concat(values, " ")
	if actual ~= expected then error(("expected %q, got %q"):format(expected, actual), 2) end
end

local function fails(expected, f, ...)
	local ok, message = pcall(f, ...)
	if ok or not message:find(expected, 1, true) then error(("expected error %q, got %s"):format(expected, message), 2) end
end

local folder = os.tmpname()
os.remove(folder)
same("true", lfs.mkdir(folder))
same("nil File exists 17", lfs.mkdir(folder))

local path, alias = folder .. "/a", folder .. "/b"
local file = assert(io.open(path, "w+"))
file:write "four"
same("true true", lfs.lock(file, "w"), lfs.unlock(file))
file:close()
fails("closed file", lfs.lock, file, "w")

same("true true", lfs.touch(path, 1000, 2000), lfs.link("a", alias, true))
local found = lfs.attributes(alias)
same("file 4 1000 2000 1 rw", found.mode, found.size, found.access, found.modification, found.nlink, found.permissions:sub(1, 2))
same("link a directory", lfs.symlinkattributes(alias, "mode"), lfs.symlinkattributes(alias).target, lfs.attributes(folder, "mode"))
same(("nil cannot obtain information from file '%s/c': No such file or directory 2"):format(folder), lfs.attributes(folder .. "/c"))
fails("invalid attribute name 'colour'", lfs.attributes, path, "colour")

local names = {}
for name in lfs.dir(folder) do names[#names + 1] = name end
table.sort(names)
same(". .. a b", table.unpack(names))
fails("cannot open " .. path .. ": Not a directory", lfs.dir, path)
local _, directory = lfs.dir(folder)
directory:close()
fails("closed directory", directory.next, directory)

local lock = assert(lfs.lock_dir(folder))
same("nil File exists 17", lfs.lock_dir(folder))
lock:free()

same("nil Not a directory 20", lfs.rmdir(path))
same("nil Not a directory 20", lfs.chdir(path))
same("true", lfs.attributes(lfs.currentdir(), "ino") == lfs.attributes(".", "ino"))
os.remove(path)
os.remove(alias)
same("true", lfs.rmdir(folder))
