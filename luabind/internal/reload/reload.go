// Package reload gives running services the edits to a file, and keeps their state.
//
// A file is compiled with probes, through which each run of its chunk leaves an instance:
// its top-level variables and their first values (version.go, instance.go). A reload compares
// the old and the new syntax tree, and makes a plan (plan.go). Each service then replaces the
// code of the file's closures in place (service.go), and gives an edited value to each variable
// or field that still has its first one (update.go). Nothing else runs again.
package reload

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	lua "github.com/yuin/gopher-lua"

	"luanet/core"
	"luanet/luabind/internal/host"
	"luanet/luabind/internal/vm"
)

// A Reloader knows which services of one node have loaded which files. Any goroutine may use it.
type Reloader struct {
	// Reloads and Refusals count the reloads that changed a file, and those that were turned down.
	Reloads, Refusals atomic.Int64
	// turn lets one reload run at a time.
	turn chan struct{}
	// watch is told of each file that is compiled. wasRefused lets a watcher say when one is mended.
	watch      func(path string)
	wasRefused map[string]bool

	mu    sync.Mutex
	files map[string]*trackedFile // by key
	paths map[string][]string     // by the name given to newservice or require
}

type trackedFile struct {
	services map[*host.Service]struct{}
	reloads  int
}

// Install makes a node's files reloadable.
func Install(options *host.Options) {
	r := &Reloader{turn: make(chan struct{}, 1), files: map[string]*trackedFile{}, paths: map[string][]string{}}
	options.Settings = append(options.Settings, r)
	options.Modules["luanet.reload"] = func(L *lua.LState) int { return vm.Return(L, reloadFunction) }
	options.Hooks.Load = r.loading
	options.Hooks.Compile = func(file *host.File) error {
		if r.watch != nil {
			r.watch(file.Path)
		}
		_, err := r.build(file)
		return err
	}
}

// Of returns a node's reloader.
func Of(node *host.Node) *Reloader { return host.Setting[*Reloader](node) }

func (r *Reloader) loading(s *host.Service, name string, file *host.File, chunk *lua.LFunction) {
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

// catchUp is for a service that began to run a version just as it was replaced.
func (r *Reloader) catchUp(s *host.Service, path string) {
	r.turn <- struct{}{}
	defer func() { <-r.turn }()
	latest := s.Node().Code.Cached(path)
	if latest == nil {
		return
	}
	// The tree is gone, so the same source is built again.
	again := *latest
	if built, err := r.build(&again); err == nil {
		j, services := &job{build: built, plans: map[*version]*plan{}}, []*host.Service{s}
		s.Logf(slog.LevelDebug, "%s", j.report(services, j.everywhere(context.Background(), services, commit), false).Text)
	}
}

// Version returns how often the file that a service was launched from has been reloaded.
func (r *Reloader) Version(path string) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	if file := r.files[host.KeyOf(path)]; file != nil {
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
	} else if (&host.File{Path: path}).BuiltIn() {
		return nil, fmt.Errorf("%s is built in", name)
	}
	return []string{path}, nil
}

// Reload reloads the service or module of that name, and logs the report in the name of source.
func (r *Reloader) Reload(ctx context.Context, node *host.Node, source core.Handle, name string, dry bool) (total Report, err error) {
	paths, err := r.resolve(node, name)
	for _, path := range paths {
		var report Report
		if report, err = r.reloadFile(ctx, node, path, dry); err != nil {
			break
		}
		node.Log(source, slog.LevelInfo, report.Text)
		total = Report{total.Services + report.Services, total.Missed + report.Missed, strings.TrimPrefix(total.Text+"\n"+report.Text, "\n")}
	}
	if err != nil {
		r.refused(node, source, name, err)
	}
	return total, err
}

func (r *Reloader) refused(node *host.Node, source core.Handle, name string, err error) {
	r.Refusals.Add(1)
	node.Log(source, slog.LevelError, fmt.Sprintf("reload %s changed nothing: %v", name, err))
}

func (r *Reloader) reloadFile(ctx context.Context, node *host.Node, path string, dry bool) (Report, error) {
	select {
	case r.turn <- struct{}{}:
		defer func() { <-r.turn }()
	case <-ctx.Done():
		return Report{}, ctx.Err()
	}
	// From here the reload ends as a whole, even if whoever asked for it is gone.
	ctx = context.WithoutCancel(ctx)
	file, err := node.Code.ReadSource(path)
	if err != nil {
		return Report{}, err
	}
	built, err := r.build(file)
	if err != nil {
		return Report{}, err
	}
	j, services, first := &job{build: built, plans: map[*version]*plan{}}, r.servicesWith(file.Key), trial
	if dry {
		first = dryRun
	}
	outcomes := j.everywhere(ctx, services, first)
	for i, result := range outcomes {
		if errors.Is(result.err, errBusy) {
			return Report{}, fmt.Errorf("service %s did not get to it: %w", services[i], result.err)
		} else if result.err != nil {
			return Report{}, result.err
		}
	}
	if !dry {
		r.publish(node, file)
		services = r.servicesWith(file.Key)
		outcomes = j.everywhere(ctx, services, commit)
	}
	return j.report(services, outcomes, dry), nil
}

// publish makes new services start from a file.
func (r *Reloader) publish(node *host.Node, file *host.File) {
	earlier := node.Code.Cached(file.Path)
	node.Code.Replace(file)
	if earlier != nil {
		if origin, ok := earlier.Proto.Origin.(*function); ok {
			origin.version.replaced.Store(true)
		}
	}
	r.Reloads.Add(1)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.file(file.Key).reloads++
}

var reloadFunction = vm.Function("luanet.reload", func(L *lua.LState) int {
	s, name, dry := host.Of(L), vm.CheckString(L, 1), false
	if vm.Arg(L, 2) != lua.LNil {
		vm.ForEach(vm.CheckTable(L, 2), func(key, value lua.LValue) {
			if key != lua.LString("dry_run") {
				vm.ArgError(L, 2, "unknown option '%s'; the only one is dry_run", key)
			}
			dry = lua.LVAsBool(value)
		})
	}
	var report Report
	if err := host.Await(L, func(ctx context.Context) (err error) {
		report, err = Of(s.Node()).Reload(ctx, s.Node(), s.Handle(), name, dry)
		return err
	}); err != nil {
		return vm.Return(L, lua.LNil, lua.LString(err.Error()))
	}
	return vm.PushInteger(L, int64(report.Services))
})
