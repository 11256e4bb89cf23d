package reload

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/host"
	"luanet/luabind/internal/host/code"
	"luanet/luabind/internal/lua/vm"
)

// Which services have loaded which files, and by what names.

func (r *Reloader) loading(s *host.Service, name string, file *code.File, chunk *lua.LFunction) {
	if originOf(chunk) == nil {
		return
	}
	vm.Local[loaded](s.Runtime()).hold(file.Key, attachInstance(chunk))
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Contains(r.paths[name], file.Path) {
		r.paths[name] = append(r.paths[name], file.Path)
	}
}

// file expects mu to be held.
func (r *Reloader) file(key string) *trackedFile {
	if r.files[key] == nil {
		r.files[key] = &trackedFile{services: map[*host.Service]struct{}{}}
	}
	return r.files[key]
}

func (r *Reloader) enroll(s *host.Service, v *version) {
	if l := vm.Local[loaded](s.Runtime()); !slices.Contains(l.keys, v.key) {
		l.reloader, l.service, l.keys = r, s, append(l.keys, v.key)
		r.mu.Lock()
		r.file(v.key).services[s] = struct{}{}
		r.mu.Unlock()
	}
	// A reload marks the version before it lists the services, so one of us sees the other.
	if v.replaced.Load() {
		go r.catchUp(s, v.path)
	}
}

func (r *Reloader) withdraw(l *loaded) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, key := range l.keys {
		file := r.files[key]
		if delete(file.services, l.service); len(file.services) == 0 && file.reloads == 0 {
			delete(r.files, key)
		}
	}
}

func (r *Reloader) servicesWith(key string) []*host.Service {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.files[key] == nil {
		return nil
	}
	return slices.SortedFunc(maps.Keys(r.files[key].services), func(a, b *host.Service) int { return cmp.Compare(a.Handle(), b.Handle()) })
}

// Version returns how often the file that a service was launched from has been reloaded.
func (r *Reloader) Version(path string) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	if file := r.files[code.KeyOf(path)]; file != nil {
		return file.reloads
	}
	return 0
}

func (r *Reloader) resolve(node *host.Node, name string) ([]string, error) {
	r.mu.Lock()
	paths := slices.Clone(r.paths[name])
	r.mu.Unlock()
	if len(paths) > 0 {
		return paths, nil
	}
	path := cmp.Or(node.FindService(name), node.FindModule(name))
	if path == "" && strings.HasSuffix(name, ".lua") {
		if _, err := os.Stat(name); err == nil {
			path = name
		}
	}
	if path == "" {
		return nil, fmt.Errorf("there is no service or module named %q", name)
	} else if code.IsBuiltIn(path) {
		return nil, fmt.Errorf("%s is built in", name)
	}
	return []string{path}, nil
}
