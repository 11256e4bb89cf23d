// Package watch reports files that have been saved. It watches their folders, since an editor that
// saves through a rename replaces the file, and it waits for the writes to stop.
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

	"github.com/fsnotify/fsnotify"
)

const (
	// quiet is how long a file must rest before it counts as saved.
	quiet = 80 * time.Millisecond
	// A file that has shrunk may be half written, so it must rest this much longer.
	quietIfShrunk = 500 * time.Millisecond
	// retryEvery is how often a folder that has gone is looked for.
	retryEvery = 250 * time.Millisecond
)

// A Watcher follows files and folders. Any goroutine may use it.
type Watcher struct {
	events *fsnotify.Watcher
	saved  func(paths []string)
	done   chan struct{}

	mu      sync.Mutex
	files   map[string]*file // by real path
	folders map[string]*folder

	pending map[string]bool // real paths; only run uses it
}

type file struct {
	names []string // as given to Add
	size  int64    // when last reported
}

type folder struct {
	name   string // as reached from AddTree; empty if only single files count
	suffix string
	lost   bool
}

// New returns a watcher that calls saved with the files that were written, replaced or removed,
// sorted and named as they were added. The calls come from one goroutine.
func New(saved func(paths []string)) (*Watcher, error) {
	events, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, fmt.Errorf("cannot watch files: %w", err)
	}
	w := &Watcher{
		events: events, saved: saved, done: make(chan struct{}),
		files: map[string]*file{}, folders: map[string]*folder{}, pending: map[string]bool{},
	}
	go w.run()
	return w, nil
}

// Close stops the watcher, and waits for a call of saved that is under way.
func (w *Watcher) Close() error {
	err := w.events.Close()
	<-w.done
	return err
}

// Add follows one file. If it is a symbolic link, both the link and its target count.
func (w *Watcher) Add(path string) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	places := []string{path}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		places = append(places, target)
	}
	for _, place := range places {
		dir, _, err := w.addFolder(filepath.Dir(place))
		if err != nil {
			return err
		}
		w.addFile(filepath.Join(dir, filepath.Base(place)), path)
	}
	return nil
}

// AddTree follows the files under root whose names end in suffix, including those made later.
// It leaves out files and folders whose names begin with a dot.
func (w *Watcher) AddTree(root, suffix string) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.addTree(root, suffix, func(string) {})
}

func (w *Watcher) addTree(name, suffix string, found func(real string)) error {
	dir, watched, err := w.addFolder(name)
	if err != nil {
		return err
	}
	watched.name, watched.suffix = name, suffix
	entries, err := os.ReadDir(dir)
	if err != nil {
		return fmt.Errorf("cannot watch %s: %w", name, err)
	}
	for _, entry := range entries {
		if err := w.addEntry(watched, filepath.Join(dir, entry.Name()), entry.Type(), found); err != nil {
			return err
		}
	}
	return nil
}

func (w *Watcher) addEntry(parent *folder, real string, mode fs.FileMode, found func(real string)) error {
	base := filepath.Base(real)
	switch {
	case strings.HasPrefix(base, "."):
	case mode.IsDir():
		return w.addTree(filepath.Join(parent.name, base), parent.suffix, found)
	case strings.HasSuffix(base, parent.suffix):
		w.addFile(real, filepath.Join(parent.name, base))
		found(real)
	}
	return nil
}

// addFolder returns the real path too, since the system reports a folder under one name only.
func (w *Watcher) addFolder(name string) (string, *folder, error) {
	dir, err := filepath.Abs(name)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err == nil {
		err = w.events.Add(dir)
	}
	if err != nil {
		return "", nil, fmt.Errorf("cannot watch %s: %w", name, err)
	}
	if w.folders[dir] == nil {
		w.folders[dir] = &folder{}
	}
	return dir, w.folders[dir], nil
}

func (w *Watcher) addFile(real, name string) {
	if w.files[real] == nil {
		w.files[real] = &file{size: sizeOf(real)}
	}
	if f := w.files[real]; !slices.Contains(f.names, name) {
		f.names = append(f.names, name)
	}
}

// sizeOf is -1 for a file that is not there.
func sizeOf(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return -1
	}
	return info.Size()
}

func (w *Watcher) run() {
	defer close(w.done)
	var rested, retry <-chan time.Time
	patient := false
	for {
		changed := false
		select {
		case event, open := <-w.events.Events:
			if !open {
				return
			}
			var lost bool
			if changed, lost = w.note(event); lost {
				retry = time.After(retryEvery)
			}
		case _, open := <-w.events.Errors:
			if !open {
				return
			}
			changed = w.suspectAll() // events were dropped
		case <-retry:
			var lost bool
			if changed, lost = w.findLost(); lost {
				retry = time.After(retryEvery)
			}
		case <-rested:
			if patient = !patient && w.anyShrunk(); patient {
				rested = time.After(quietIfShrunk)
			} else {
				w.saved(w.takePending())
			}
		}
		if changed {
			rested, patient = time.After(quiet), false
		}
	}
}

func (w *Watcher) suspect(real string) { w.pending[real] = true }

// note reports whether an event concerns a followed file, and whether it took a folder away.
func (w *Watcher) note(event fsnotify.Event) (changed, lost bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if event.Op == fsnotify.Chmod {
		return false, false
	}
	if gone := w.folders[event.Name]; gone != nil && event.Has(fsnotify.Remove|fsnotify.Rename) {
		gone.lost = true
		return false, true
	}
	before := len(w.pending)
	if parent := w.folders[filepath.Dir(event.Name)]; parent != nil && parent.name != "" && event.Has(fsnotify.Create) {
		if info, err := os.Lstat(event.Name); err == nil {
			_ = w.addEntry(parent, event.Name, info.Mode(), w.suspect) // it may be gone again
		}
	}
	if w.files[event.Name] != nil {
		w.suspect(event.Name)
		return true, false
	}
	return len(w.pending) > before, false
}

func (w *Watcher) suspectAll() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	for real := range w.files {
		w.suspect(real)
	}
	return len(w.pending) > 0
}

// findLost takes up folders that have come back, as after a checkout of another branch.
func (w *Watcher) findLost() (changed, stillLost bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for dir, f := range w.folders {
		if !f.lost {
			continue
		}
		if f.lost = w.events.Add(dir) != nil; f.lost {
			stillLost = true
			continue
		}
		if f.name != "" {
			_ = w.addTree(f.name, f.suffix, w.suspect) // it may be gone again
		}
		for real := range w.files {
			if filepath.Dir(real) == dir {
				w.suspect(real)
				changed = true
			}
		}
	}
	return changed, stillLost
}

func (w *Watcher) anyShrunk() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	for real := range w.pending {
		if sizeOf(real) < w.files[real].size {
			return true
		}
	}
	return false
}

func (w *Watcher) takePending() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	names := map[string]bool{}
	for real := range w.pending {
		f := w.files[real]
		f.size = sizeOf(real)
		for _, name := range f.names {
			names[name] = true
		}
	}
	clear(w.pending)
	return slices.Sorted(maps.Keys(names))
}
