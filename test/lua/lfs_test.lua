local lfs = require "lfs"
local expect = require "expect"
local same, fails = expect.same, expect.fails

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
