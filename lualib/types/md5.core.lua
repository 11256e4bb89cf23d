---@meta md5.core

return require "md5"
