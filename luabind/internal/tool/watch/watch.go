// Package watch reports files that have been saved, once the writes have stopped.
//
// It looks at each path again and again. The system's notices follow a file or a folder, not a path, so
// they miss a link that moves and a parent that is renamed, and many mounted file systems give none.
package watch

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	// every is the pause between two looks, and so how long files must rest before they count as saved.
	every = 80 * time.Millisecond
	// A file that has shrunk or gone may be half written, so all must rest this long.
	quietIfShrunk = 500 * time.Millisecond
	// pausePerLook keeps a very large tree to a small share of one core.
	pausePerLook = 20
	longestPause = 2 * time.Second
)

// A Watcher follows files and folders. Any goroutine may use it.
type Watcher struct {
	saved      func(paths []string)
	stop, done chan struct{}

	mu sync.Mutex
	// files has each as it was last seen, and nil for one that was not there.
	files map[string]fs.FileInfo
	trees []tree
	// pending has the size that each changed file had before.
	pending   map[string]int64
	changedAt time.Time
}

type tree struct{ root, suffix string }

// New returns a watcher that calls saved with the files that were written, replaced or removed,
// sorted and named as they were added. The calls come from one goroutine.
func New(saved func(paths []string)) *Watcher {
	w := &Watcher{
		saved: saved, stop: make(chan struct{}), done: make(chan struct{}),
		files: map[string]fs.FileInfo{}, pending: map[string]int64{},
	}
	go w.run()
	return w
}

// Close stops the watcher, and waits for a call of saved that is under way.
func (w *Watcher) Close() error {
	close(w.stop)
	<-w.done
	return nil
}

// Add follows whichever file a path leads to.
func (w *Watcher) Add(path string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if _, known := w.files[path]; !known {
		w.files[path] = infoOf(path)
	}
}

// AddTree follows the files under root whose names end in suffix, including those made later.
// It leaves out files and folders whose names begin with a dot.
func (w *Watcher) AddTree(root, suffix string) error {
	if _, err := os.ReadDir(root); err != nil {
		return fmt.Errorf("cannot watch %s: %w", root, err)
	}
	eachFile(root, suffix, w.Add)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.trees = append(w.trees, tree{root, suffix})
	return nil
}

func eachFile(folder, suffix string, visit func(path string)) {
	entries, _ := os.ReadDir(folder) // it may be gone
	for _, entry := range entries {
		switch name := entry.Name(); {
		case strings.HasPrefix(name, "."):
		case entry.IsDir():
			eachFile(filepath.Join(folder, name), suffix, visit)
		case strings.HasSuffix(name, suffix):
			visit(filepath.Join(folder, name))
		}
	}
}

func infoOf(path string) fs.FileInfo {
	info, _ := os.Stat(path) // nil says that it is not there
	return info
}

func sizeOf(info fs.FileInfo) int64 {
	if info == nil {
		return -1
	}
	return info.Size()
}

func same(a, b fs.FileInfo) bool {
	if a == nil || b == nil {
		return a == nil && b == nil
	}
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}

func (w *Watcher) run() {
	defer close(w.done)
	for pause := every; ; {
		select {
		case <-w.stop:
			return
		case <-time.After(pause):
		}
		began := time.Now()
		changed := w.look()
		pause = min(max(every, pausePerLook*time.Since(began)), longestPause)
		if !changed {
			if paths := w.takeRested(); paths != nil {
				w.saved(paths)
			}
		}
	}
}

// look holds the lock only briefly, since services add files as they load them.
func (w *Watcher) look() (changed bool) {
	w.mu.Lock()
	seen, trees := maps.Clone(w.files), w.trees
	w.mu.Unlock()
	for _, t := range trees {
		eachFile(t.root, t.suffix, func(path string) {
			if _, known := seen[path]; !known {
				seen[path] = nil
			}
		})
	}
	for path, before := range seen {
		if now := infoOf(path); !same(before, now) {
			w.mu.Lock()
			if _, pending := w.pending[path]; !pending {
				w.pending[path] = sizeOf(before)
			}
			w.files[path], w.changedAt, changed = now, time.Now(), true
			w.mu.Unlock()
		}
	}
	return changed
}

func (w *Watcher) takeRested() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	for path, size := range w.pending {
		if sizeOf(w.files[path]) < size && time.Since(w.changedAt) < quietIfShrunk {
			return nil
		}
	}
	defer clear(w.pending)
	return slices.Sorted(maps.Keys(w.pending))
}
