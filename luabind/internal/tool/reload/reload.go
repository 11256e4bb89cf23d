// Package reload gives running services the edits to their files, and keeps their state.
//
// A file is compiled with probes, through which each run of its chunk leaves an instance:
// its top-level variables and their first values (version.go, instance.go). A reload compares
// the old and the new syntax tree, and makes a plan (plan.go). Each service then replaces the
// code of the file's closures in place (service.go), and gives an edited value to each variable
// or field that still has its first one (update.go). Nothing else runs again.
//
// Where it is not clear which new function or row is which old one, they are not paired
// (recognize.go, package rows): what runs then stays as it is, and the report says so.
// All the files of one reload are a job, which every service tries before any commits (job.go).
package reload

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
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
	// Reloads counts the files that were given a new text, and Refusals the reloads that were turned down.
	Reloads, Refusals atomic.Int64
	// turn lets one reload run at a time.
	turn chan struct{}

	mu      sync.Mutex
	files   map[string]*trackedFile // by key
	keys    map[string][]string     // by the name given to newservice or require
	sources map[dataName]*dataSource
}

// Options say how to reload.
type Options struct {
	// DryRun only reports, and evaluates nothing that calls a function. Try evaluates all, and then leaves it at that.
	DryRun, Try bool
	// Strict refuses a reload after which an edit to one of its files would wait for a restart.
	Strict bool
	// Modules adds the changed files among those that the named file's services have loaded.
	Modules bool
}

var reloaders host.Part[Reloader]

// Attach makes a node's files reloadable.
func Attach(node *host.Node) {
	r := &Reloader{turn: make(chan struct{}, 1), files: map[string]*trackedFile{}, keys: map[string][]string{}, sources: map[dataName]*dataSource{}}
	reloaders.Set(node, r)
	node.Code.Modules["luanet.reload"] = func(L *lua.LState) int { return vm.Return(L, reloadFunction) }
	node.Code.Modules["luanet.provenance"] = openProvenance
	node.On.Load.Add(r.loading)
	node.Code.Compile = func(file *code.File) error {
		r.track(file)
		_, err := r.build(file)
		return err
	}
}

// Of returns a node's reloader.
func Of(node *host.Node) *Reloader { return reloaders.Of(node) }

// catchUp is for a service that began to run a version just as it was replaced.
func (r *Reloader) catchUp(s *host.Service) {
	r.turn <- struct{}{}
	defer func() { <-r.turn }()
	var files []*code.File
	for _, key := range r.outdatedIn(s) {
		if latest := s.Node().Code.Cached(key); latest != nil {
			files = append(files, new(*latest)) // the tree is gone, so the same source is built again
		}
	}
	if j, err := r.newJob(files); err == nil && files != nil {
		services := []*host.Service{s}
		report, level := j.report(services, j.everywhere(context.Background(), services, commit), nil, false), slog.LevelDebug
		if report.Missed > 0 {
			level = slog.LevelError
		}
		s.Logf(level, "%s", report.Text)
	}
}

// Reload reloads the service, module or shared data of that name, or with no name every file that has
// changed. It logs the report in the name of source. After an error, nothing has changed.
func (r *Reloader) Reload(ctx context.Context, node *host.Node, source core.Handle, name string, options Options) (Report, error) {
	select {
	case r.turn <- struct{}{}:
		defer func() { <-r.turn }()
	case <-ctx.Done():
		return Report{}, ctx.Err()
	}
	// From here the reload ends as a whole, even if whoever asked for it is gone.
	end := code.FollowWorkingFolder()
	report, err := r.reload(context.WithoutCancel(ctx), node, name, options)
	end(err == nil && !options.DryRun && !options.Try)
	switch {
	case err != nil:
		r.Refusals.Add(1)
		node.Log(source, slog.LevelError, fmt.Sprintf("%s changed nothing: %v", strings.TrimSpace("reload "+name), err))
	case report.Missed > 0:
		node.Log(source, slog.LevelError, report.Text)
	case !options.Try:
		node.Log(source, slog.LevelInfo, report.Text)
	}
	return report, err
}

func (r *Reloader) reload(ctx context.Context, node *host.Node, name string, options Options) (Report, error) {
	files, err := r.choose(node, name, options.Modules)
	if err != nil {
		return Report{}, err
	}
	j, err := r.newJob(files)
	if err != nil {
		return Report{}, err
	}
	data, err := j.stageData(ctx, node)
	if err != nil {
		return Report{}, err
	}
	// Comparing a large file takes a while, which no service should spend.
	for _, earlier := range r.versionsOf(j.builds) {
		j.planFrom(earlier)
	}
	services, first := r.servicesWith(j.builds), trial
	if options.DryRun && !options.Try {
		first = dryRun
	}
	outcomes := j.everywhere(ctx, services, first)
	if err := objection(services, outcomes, data, options.Strict); err != nil {
		return Report{}, err
	} else if options.DryRun || options.Try {
		return j.report(services, outcomes, data, true), nil
	}
	for _, staged := range data {
		r.publishData(staged)
	}
	for _, built := range j.builds {
		r.publish(node, built)
	}
	services = r.servicesWith(j.builds)
	return j.report(services, j.everywhere(ctx, services, commit), data, false), nil
}

// objection returns why a reload that has been tried must not go on, or nil.
func objection(services []*host.Service, outcomes []outcome, data []*stagedData, strict bool) error {
	var waiting []string
	for i, result := range outcomes {
		if errors.Is(result.err, errBusy) {
			return fmt.Errorf("service %s did not get to it: %w", services[i], result.err)
		} else if result.err != nil {
			return result.err
		}
		waiting = append(waiting, result.waiting...)
	}
	for _, staged := range data {
		if staged.note.kind == needsRestart {
			waiting = append(waiting, staged.note.text)
		}
	}
	if !strict || waiting == nil {
		return nil
	}
	slices.Sort(waiting)
	waiting = slices.Compact(waiting)
	return fmt.Errorf("it is strict, and %s would wait for a restart:\n  %s",
		count(len(waiting), "edit"), strings.Join(waiting[:min(len(waiting), maxNotesPerKind)], "\n  "))
}

// publish makes new services start from a build.
func (r *Reloader) publish(node *host.Node, built *build) {
	earlier := node.Code.Cached(built.key)
	node.Code.Replace(built.file)
	r.mu.Lock()
	defer r.mu.Unlock()
	file := r.file(built.key, built.path)
	if file.record(built.version); earlier == nil || earlier.Source != built.source {
		file.reloads++
		r.Reloads.Add(1)
	}
	if earlier != nil {
		if origin, ok := earlier.Proto.Origin.(*function); ok {
			origin.version.replaced.Store(true)
		}
	}
}
