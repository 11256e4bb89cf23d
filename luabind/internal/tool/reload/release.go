package reload

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"luanet/luabind/internal/host"
	"luanet/luabind/internal/host/code"
	"luanet/luabind/internal/host/packed"
)

// Which files a reload takes, and in what order.

// maxReadings bounds how often the files are read, in the hope of two readings that agree.
const maxReadings = 5

// read goes by the key, which leads to the latest release wherever the working folder is.
func read(node *host.Node, key, path string) (*code.File, error) {
	file, err := node.Code.ReadSource(key)
	file.Path = path
	return file, err
}

// scan returns the files whose text is not the one that runs, and the paths of those that are gone.
func (r *Reloader) scan(node *host.Node) (changed []*code.File, gone []string, err error) {
	paths, running := r.runningTexts()
	for _, key := range slices.Sorted(maps.Keys(paths)) {
		if cached := node.Code.Cached(key); cached != nil {
			running[key] = append(running[key], cached.Source)
		}
		if running[key] == nil {
			continue
		}
		if _, err := packed.Stat(key); errors.Is(err, fs.ErrNotExist) {
			gone = append(gone, paths[key])
			continue
		}
		file, err := read(node, key, paths[key])
		if err != nil {
			return nil, nil, err
		} else if slices.ContainsFunc(running[key], func(text string) bool { return text != file.Source }) {
			changed = append(changed, file)
		}
	}
	return changed, gone, nil
}

func (r *Reloader) runningTexts() (paths map[string]string, running map[string][]string) {
	paths, running = map[string]string{}, map[string][]string{}
	r.mu.Lock()
	defer r.mu.Unlock()
	for key, file := range r.files {
		paths[key] = file.path
		seen := map[*version]bool{}
		for _, m := range file.services {
			if !seen[m.version] {
				seen[m.version], running[key] = true, append(running[key], m.version.source)
			}
		}
	}
	for _, source := range r.sources {
		for key, text := range source.files {
			running[key] = append(running[key], text)
		}
	}
	return paths, running
}

// steadyScan takes no mixture of two releases, as one reading would if a link moved in the middle of it.
func (r *Reloader) steadyScan(node *host.Node) ([]*code.File, error) {
	last, _, err := r.scan(node)
	for range maxReadings - 1 {
		if err != nil {
			return nil, err
		}
		var again []*code.File
		if again, _, err = r.scan(node); err == nil && slices.EqualFunc(last, again, func(a, b *code.File) bool { return *a == *b }) {
			return again, nil
		}
		last = again
	}
	return nil, cmp.Or(err, errors.New("the files are still being written"))
}

// choose reads the files of a reload.
func (r *Reloader) choose(node *host.Node, name string, modules bool) (files []*code.File, err error) {
	if name == "" {
		return r.steadyScan(node)
	}
	named, err := r.resolve(node, name)
	if err != nil {
		return nil, err
	}
	if modules {
		if files, err = r.steadyScan(node); err != nil {
			return nil, err
		}
		beside := r.loadedBeside(named)
		files = slices.DeleteFunc(files, func(file *code.File) bool { return !beside[file.Key] || named[file.Key] != "" })
	}
	for _, key := range slices.Sorted(maps.Keys(named)) {
		file, err := read(node, key, named[key])
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}

// resolve returns the paths of the files that a name stands for, by key.
func (r *Reloader) resolve(node *host.Node, name string) (map[string]string, error) {
	if paths := r.known(name); len(paths) > 0 {
		return paths, nil
	}
	path := cmp.Or(node.FindService(name), node.FindModule(name))
	if path == "" && strings.HasSuffix(name, ".lua") {
		if _, err := packed.Stat(name); err == nil {
			path = name
		}
	}
	if path == "" {
		return nil, fmt.Errorf("there is no service or module named %q", name)
	} else if code.IsBuiltIn(path) {
		return nil, fmt.Errorf("%s is built in", name)
	}
	return map[string]string{code.KeyOf(path): path}, nil
}

func (r *Reloader) known(name string) map[string]string {
	r.mu.Lock()
	defer r.mu.Unlock()
	keys, paths := slices.Clone(r.keys[name]), map[string]string{}
	for id, source := range r.sources {
		if id.name == name {
			keys = slices.AppendSeq(keys, maps.Keys(source.files))
		}
	}
	for _, key := range keys {
		paths[key] = r.files[key].path
	}
	return paths
}

// loadedBeside returns the keys of all that the services of some files have loaded.
func (r *Reloader) loadedBeside(files map[string]string) map[string]bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	services, beside := map[*host.Service]*member{}, map[string]bool{}
	for key, path := range files {
		maps.Copy(services, r.file(key, path).services)
	}
	for key, file := range r.files {
		for s := range file.services {
			if beside[key] = services[s] != nil; beside[key] {
				break
			}
		}
	}
	return beside
}

// withRequired returns some keys and those of all that they require, each module before the files that require it.
// A file that has a new build counts as that.
func (r *Reloader) withRequired(keys []string, builds map[string]*build) (ordered []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	seen := map[string]bool{}
	var visit func(key string)
	visit = func(key string) {
		if seen[key] {
			return
		}
		seen[key] = true
		var names []string
		if builds[key] != nil {
			names = builds[key].requires
		} else if r.files[key] != nil {
			names = r.files[key].requires
		}
		for _, name := range names {
			for _, required := range r.keys[name] {
				visit(required)
			}
		}
		ordered = append(ordered, key)
	}
	for _, key := range keys {
		visit(key)
	}
	return ordered
}
