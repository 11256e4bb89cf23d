// Package service holds the Lua services that are built into luanet.
package service

import "embed"

// Files has each service as NAME.lua.
//
//go:embed *.lua
var Files embed.FS
