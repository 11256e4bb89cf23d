package reload

import (
	"cmp"
	"maps"
	"slices"
	"weak"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/host"
	"luanet/luabind/internal/host/code"
	"luanet/luabind/internal/lua/vm"
)

// Which services have loaded which files, and by what names.

// A trackedFile is one that the node has read. Reloader.mu guards it.
type trackedFile struct {
	path     string
	services map[*host.Service]*member
	reloads  int
	requires []string
	// texts numbers the file's texts as they first came, by hash. migrations has the number of the first text with each id.
	texts      map[uint64]int
	migrations map[string]int
}

// A member is one service's use of one file. Reloader.mu guards version and waiting; the rest is the service's own.
type member struct {
	file    *trackedFile
	version *version
	waiting []note
	// born is the number of the text that the service started from.
	born     int
	migrated []string
	// returned is the table that the file last gave to dofile.
	returned weak.Pointer[lua.LTable]
	// compiled is the hash of the datasheet that its table was last compiled to.
	compiled uint64
}

// record returns the number of a version's text.
func (f *trackedFile) record(v *version) int {
	if f.requires = v.requires; f.texts[v.hash] == 0 {
		f.texts[v.hash] = len(f.texts) + 1
		for _, id := range v.migrations {
			f.migrations[id] = cmp.Or(f.migrations[id], len(f.texts))
		}
	}
	return f.texts[v.hash]
}

func (m *member) hasMigrated(id string) bool {
	r := m.version.reloader
	r.mu.Lock()
	defer r.mu.Unlock()
	first := m.file.migrations[id]
	return first != 0 && first <= m.born || slices.Contains(m.migrated, id)
}

func (m *member) markMigrated(ids ...string) { m.migrated = append(m.migrated, ids...) }

func (r *Reloader) loading(s *host.Service, name string, file *code.File, chunk *lua.LFunction) {
	if originOf(chunk) == nil {
		return
	}
	in, l, task := attachInstance(chunk), vm.Local[loaded](s.Runtime()), s.Runtime().Current()
	if in.name = name; l.traces[task] == nil {
		l.hold(file.Key, in)
	}
	if p := l.passing; p != nil && p.thread == task {
		// A module that new code requires is part of the same release.
		if p.required = append(p.required, in); p.job.byKey[file.Key] != nil {
			chunk.Proto = &p.job.byKey[file.Key].file.Proto.FunctionProto
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Contains(r.keys[name], file.Key) {
		r.keys[name] = append(r.keys[name], file.Key)
	}
}

func (r *Reloader) track(file *code.File) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.file(file.Key, file.Path)
}

// file expects mu to be held.
func (r *Reloader) file(key, path string) *trackedFile {
	if r.files[key] == nil {
		r.files[key] = &trackedFile{path: path, services: map[*host.Service]*member{}, texts: map[uint64]int{}, migrations: map[string]int{}}
	}
	return r.files[key]
}

func (r *Reloader) enroll(s *host.Service, v *version) *member {
	r.mu.Lock()
	defer r.mu.Unlock()
	file := r.file(v.key, v.path)
	m := file.services[s]
	if m == nil {
		l := vm.Local[loaded](s.Runtime())
		m = &member{file: file, born: file.record(v)}
		l.reloader, l.service, l.members, file.services[s] = r, s, append(l.members, m), m
	} else {
		m.markMigrated(slices.DeleteFunc(slices.Clone(v.migrations), func(id string) bool { return slices.Contains(m.migrated, id) })...)
	}
	// A reload marks the version before it lists the services, so one of us sees the other.
	if m.version = v; v.replaced.Load() {
		go r.catchUp(s)
	}
	return m
}

func (r *Reloader) withdraw(l *loaded) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, m := range l.members {
		delete(m.file.services, l.service)
	}
}

func (r *Reloader) outdatedIn(s *host.Service) (keys []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for key, file := range r.files {
		if m := file.services[s]; m != nil && m.version.replaced.Load() {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

func (r *Reloader) eachMember(builds []*build, visit func(s *host.Service, m *member)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, built := range builds {
		for s, m := range r.file(built.key, built.path).services {
			visit(s, m)
		}
	}
}

func (r *Reloader) servicesWith(builds []*build) []*host.Service {
	services := map[*host.Service]bool{}
	r.eachMember(builds, func(s *host.Service, _ *member) { services[s] = true })
	return slices.SortedFunc(maps.Keys(services), func(a, b *host.Service) int { return cmp.Compare(a.Handle(), b.Handle()) })
}

func (r *Reloader) versionsOf(builds []*build) []*version {
	versions := map[*version]bool{}
	r.eachMember(builds, func(_ *host.Service, m *member) { versions[m.version] = true })
	return slices.Collect(maps.Keys(versions))
}

// Version returns how often the file that a service was launched from has been reloaded.
func (r *Reloader) Version(path string) int {
	key := code.KeyOf(path)
	r.mu.Lock()
	defer r.mu.Unlock()
	if file := r.files[key]; file != nil {
		return file.reloads
	}
	return 0
}
