package reload

import (
	"context"

	"luanet/luabind/internal/host"
	"luanet/luabind/internal/host/code"
	"luanet/luabind/internal/tool/watch"
)

// Watch reloads every changed file whenever one that the node has loaded is saved. Call it before the node boots.
func (r *Reloader) Watch(node *host.Node) {
	refused := false // so that it says when the files are mended
	watcher := watch.New(func([]string) {
		if changed, _, err := r.scan(node); !node.Stopping.Begun() && (refused || changed != nil || err != nil) {
			_, err := r.Reload(context.Background(), node, 0, "", Options{})
			refused = err != nil
		}
	})
	node.Stopping.Closers.Add(watcher)
	node.Code.OnRead.Add(func(file *code.File) { watcher.Add(file.Key) })
}
