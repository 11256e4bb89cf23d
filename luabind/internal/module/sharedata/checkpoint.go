package sharedata

import "luanet/luabind/internal/host"

// Checkpoint returns a function that puts a node's sharedata back as it is now.
func Checkpoint(node *host.Node) (restore func()) { return dataKind.Checkpoint(node) }

// Checkpoint returns a function that puts the kind's names and data back as they are now, for their readers too.
func (k *Kind) Checkpoint(node *host.Node) (restore func()) {
	shelf := k.shelves.Of(node)
	restoreNames, editions := shelf.Checkpoint(), map[*document]*liveEdition{}
	for _, d := range shelf.Range {
		editions[d.(*document)] = d.(*document).latest.Load()
	}
	return func() {
		restoreNames()
		for d, kept := range editions {
			if d.latest.Swap(kept) != kept {
				d.announce(nil)
			}
		}
	}
}
