package datasheet

import "luanet/luabind/internal/host"

// Checkpoint returns a function that puts a node's datasheets back as they are now.
func Checkpoint(node *host.Node) (restore func()) { return sheets.Checkpoint(node) }
