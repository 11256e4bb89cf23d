package sharetable

import (
	"sync"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/host"
	"luanet/luabind/internal/lua/vm"
	"luanet/luabind/internal/module/internal/edition"
)

// How a reload gives the next edition to the services that have the last.

// A reader is the names that one service has queried.
type reader struct {
	service *host.Service
	names   map[string]bool
}

type readership struct {
	mu       sync.Mutex
	services map[string]map[*host.Service]bool // by name
}

var readerships = host.Part[readership]{New: func(*host.Node) *readership {
	return &readership{services: map[string]map[*host.Service]bool{}}
}}

func (r *reader) read(s *host.Service, name string) {
	if r.names[name] {
		return
	} else if r.names == nil {
		r.service, r.names = s, map[string]bool{}
	}
	all := readerships.Of(s.Node())
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.services[name] == nil {
		all.services[name] = map[*host.Service]bool{}
	}
	r.names[name], all.services[name][s] = true, true
}

// Close runs when the service ends.
func (r *reader) Close() error {
	all := readerships.Of(r.service.Node())
	all.mu.Lock()
	defer all.mu.Unlock()
	for name := range r.names {
		delete(all.services[name], r.service)
	}
	return nil
}

func (all *readership) of(name string) (services []*host.Service) {
	all.mu.Lock()
	defer all.mu.Unlock()
	for s := range all.services[name] {
		services = append(services, s)
	}
	return services
}

// successors returns the new view for each old one, or the old one itself if it has none.
func successors(rows *edition.Matcher, before, after *lua.LTable) map[*lua.LTable]*lua.LTable {
	found := map[*lua.LTable]*lua.LTable{before: after}
	for queue := []*lua.LTable{before}; len(queue) > 0; queue = queue[1:] {
		old, next := queue[0], found[queue[0]]
		add := func(was lua.LValue, is *lua.LTable) {
			if was, ok := was.(*lua.LTable); ok && found[was] == nil {
				if found[was], queue = is, append(queue, was); is == nil {
					found[was] = was
				}
			}
		}
		if next != old {
			oldKey := rows.Origins(old, next)
			vm.ForEach(next, func(key, value lua.LValue) {
				if table, ok := value.(*lua.LTable); ok && oldKey(key) != lua.LNil {
					add(vm.Get(old, oldKey(key)), table)
				}
			})
		}
		vm.ForEach(old, func(_, value lua.LValue) { add(value, nil) })
	}
	return found
}

// stageTable takes (name, table, strict).
func stageTable(L *lua.LState) int {
	name, shelf, rows := vm.CheckString(L, 1), tablesOf(L), edition.NewMatcher(L)
	previous, next := shelf.Get(name), freeze(L)
	if previous == nil || rows.Print(previous.root) == rows.Print(next.root) {
		return vm.Return(L, lua.LNil)
	}
	links, readers := successors(rows, previous.root, next.root), readerships.Of(host.Of(L).Node())
	return vm.Return(L, edition.Staged(len(readers.of(name)), func() bool {
		if !shelf.CompareAndSwap(name, previous, next) {
			return false
		}
		for old, successor := range links {
			originOf(old).next.Store(successor)
		}
		for _, s := range readers.of(name) {
			// A waiting task may be in the middle of a traversal, so its locals stay.
			s.Post(func(s *host.Service) { renewal{lua.LString(name): nil}.renew(s.Runtime(), false) })
		}
		return true
	}))
}
