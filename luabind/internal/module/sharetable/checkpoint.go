package sharetable

import "luanet/luabind/internal/host"

// Checkpoint returns a function that puts a node's sharetables back as they are now.
func Checkpoint(node *host.Node) (restore func()) { return tables.Of(node).Checkpoint() }
