---@meta lfs

---@class lfs.Attributes
---@field mode "file"|"directory"|"link"|"socket"|"named pipe"|"char device"|"block device"|"other"
---@field permissions string such as "rw-r--r--"
---@field size integer
---@field modification integer seconds since 1970, as are access and change
---@field access integer
---@field change integer
---@field dev integer
---@field ino integer
---@field nlink integer
---@field uid integer
---@field gid integer
---@field rdev integer
---@field blocks integer
---@field blksize integer
---@field target? string of a symbolic link

---@class lfs.Directory
---@field next fun(self: lfs.Directory): string? returns the next name, or after the last closes. Raises once it is closed
---@field close fun(self: lfs.Directory) ends the listing early

---@class lfs.Lock
---@field free fun(self: lfs.Lock): true?, string? releases the lock, as collecting it does

---Files and folders. A failure returns nil, a message and the system's number for it. A call keeps its service busy.
---@class lfs
---@field _VERSION string
local lfs = {}

---Describes a file, and follows symbolic links. Raises for an unknown attribute.
---@param path string
---@param request? string|table the one attribute to return, or a table to fill
---@return lfs.Attributes|any
---@return string? err
function lfs.attributes(path, request) end

---As attributes, for a symbolic link itself.
---@param path string
---@param request? string|table
---@return lfs.Attributes|any
---@return string? err
function lfs.symlinkattributes(path, request) end

---Lists a folder for a for loop, "." and ".." first. Raises if it cannot be read.
---@param path string
---@return fun(directory: lfs.Directory): string?
---@return lfs.Directory
---@return nil
---@return lfs.Directory # closed when the loop ends
function lfs.dir(path) end

---Returns the working folder of the process.
---@return string? path
---@return string? err
function lfs.currentdir() end

---Changes the working folder, for every service.
---@param path string
---@return true? ok
---@return string? err
function lfs.chdir(path) end

---Makes a folder, whose parent must exist.
---@param path string
---@return true? ok
---@return string? err
function lfs.mkdir(path) end

---Removes an empty folder.
---@param path string
---@return true? ok
---@return string? err
function lfs.rmdir(path) end

---Makes a link to a file.
---@param target string
---@param path string
---@param symbolic? boolean
---@return true? ok
---@return string? err
function lfs.link(target, path, symbolic) end

---Sets the times of a file that exists.
---@param path string
---@param access? number seconds since 1970; now by default
---@param modification? number the same as access by default
---@return true? ok
---@return string? err
function lfs.touch(path, access, modification) end

---Changes nothing: files are always binary. Raises for another word.
---@param file file*
---@param mode "binary"|"text"
---@return true
---@return "binary"
function lfs.setmode(file, mode) end

---Locks a part of an open file against other processes, without waiting. Raises for another mode.
---@param file file*
---@param mode "r"|"w"|"u" shared, exclusive, or unlock
---@param start? integer
---@param length? integer to the end by default
---@return true? ok
---@return string? err
function lfs.lock(file, mode, start, length) end

---Undoes lock.
---@param file file*
---@param start? integer
---@param length? integer
---@return true? ok
---@return string? err
function lfs.unlock(file, start, length) end

---Locks a folder by making lockfile.lfs in it, which fails if that exists.
---@param path string
---@return lfs.Lock? lock
---@return string? err
function lfs.lock_dir(path) end

return lfs
