// Package lualib holds the Lua modules that are built into luanet.
package lualib

import "embed"

// Files has each module at the path that require would look for.
//
//go:embed *.lua */*
var Files embed.FS
