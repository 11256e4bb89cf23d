package reload

import (
	"context"
	"log/slog"
	"os"

	"luanet/luabind/internal/host"
	"luanet/luabind/internal/host/code"
	"luanet/luabind/internal/tool/watch"
)

// Watch reloads each file that the node loads, whenever it is saved. Call it before the node boots.
func (r *Reloader) Watch(node *host.Node) error {
	r.wasRefused = map[string]bool{}
	watcher, err := watch.New(func(paths []string) {
		for _, path := range paths {
			r.saved(node, path)
		}
	})
	if err != nil {
		return err
	}
	node.Stopping.Closers.Add(watcher)
	node.Code.OnRead.Add(func(file *code.File) {
		if err := watcher.Add(file.Path); err != nil {
			node.Log(0, slog.LevelWarn, "cannot watch "+file.Path+": "+err.Error())
		}
	})
	return nil
}

func (r *Reloader) saved(node *host.Node, path string) {
	if _, err := os.Stat(path); err != nil || node.Stopping.Begun() {
		return
	}
	if now, err := node.Code.ReadSource(path); err == nil && !r.wasRefused[path] {
		if cached := node.Code.Cached(path); cached != nil && cached.Source == now.Source {
			return
		}
	}
	report, err := r.reloadFile(context.Background(), node, path, false)
	if r.wasRefused[path] = err != nil; err != nil {
		r.refused(node, 0, path, err)
	} else {
		node.Log(0, slog.LevelInfo, report.Text)
	}
}
