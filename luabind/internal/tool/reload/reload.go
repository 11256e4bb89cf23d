// Package reload gives running services the edits to a file, and keeps their state.
//
// A file is compiled with probes, through which each run of its chunk leaves an instance:
// its top-level variables and their first values (version.go, instance.go). A reload compares
// the old and the new syntax tree, and makes a plan (plan.go). Each service then replaces the
// code of the file's closures in place (service.go), and gives an edited value to each variable
// or field that still has its first one (update.go). Nothing else runs again.
package reload

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"

	lua "github.com/yuin/gopher-lua"

	"luanet/core"
	"luanet/luabind/internal/host"
	"luanet/luabind/internal/host/code"
	"luanet/luabind/internal/lua/vm"
)

// A Reloader knows which services of one node have loaded which files. Any goroutine may use it.
type Reloader struct {
	// Reloads and Refusals count the reloads that changed a file, and those that were turned down.
	Reloads, Refusals atomic.Int64
	// turn lets one reload run at a time.
	turn chan struct{}
	// wasRefused lets a watcher say when a file is mended.
	wasRefused map[string]bool

	mu    sync.Mutex
	files map[string]*trackedFile // by key
	paths map[string][]string     // by the name given to newservice or require
}

type trackedFile struct {
	services map[*host.Service]struct{}
	reloads  int
}

var reloaders host.Part[Reloader]

// Attach makes a node's files reloadable.
func Attach(node *host.Node) {
	r := &Reloader{turn: make(chan struct{}, 1), files: map[string]*trackedFile{}, paths: map[string][]string{}}
	reloaders.Set(node, r)
	node.Code.Modules["luanet.reload"] = func(L *lua.LState) int { return vm.Return(L, reloadFunction) }
	node.On.Load.Add(r.loading)
	node.Code.Compile = func(file *code.File) error {
		_, err := r.build(file)
		return err
	}
}

// Of returns a node's reloader.
func Of(node *host.Node) *Reloader { return reloaders.Of(node) }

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
	// Comparing a large file takes a while, which no service should spend.
	if earlier := cachedVersion(node, path); earlier != nil && len(services) > 0 {
		j.planFrom(earlier)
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

func cachedVersion(node *host.Node, path string) *version {
	if file := node.Code.Cached(path); file != nil {
		if origin, ok := file.Proto.Origin.(*function); ok {
			return origin.version
		}
	}
	return nil
}

// publish makes new services start from a file.
func (r *Reloader) publish(node *host.Node, file *code.File) {
	earlier := cachedVersion(node, file.Path)
	if node.Code.Replace(file); earlier != nil {
		earlier.replaced.Store(true)
	}
	r.Reloads.Add(1)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.file(file.Key).reloads++
}
