package reload

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"maps"
	"slices"
	"strings"
	"time"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/host"
	"luanet/luabind/internal/lua/stdlib"
	"luanet/luabind/internal/lua/vm"
)

// Shared data has no state of its own, so its source simply runs again, in a service made for that.

type dataName struct{ module, name string }

func (d dataName) String() string { return fmt.Sprintf("%s %q", d.module, d.name) }

// texts has the text of some files, by key.
type texts map[string]string

// A dataSource is how a name got its data. It never changes.
type dataSource struct {
	// source is Lua text, or "@" and a file name. args is packed.
	source, args string
	files        texts
	// byTable is true if the program shared a table that the file had returned. It may have changed
	// that table first, so until a reload has shown otherwise, unproven has the text to try.
	byTable  bool
	unproven string
}

// openProvenance pushes luanet.provenance, through which the modules of shared data say where theirs came from.
var openProvenance = host.Opener(&vm.Library{Name: "provenance", Functions: vm.Functions{
	"trace": traceFiles, "ran": sourceRan, "compiled": tableCompiled, "shared": tableShared,
}})

// traceFiles(on) begins or ends the list of the files that the task runs.
func traceFiles(L *lua.LState) int {
	l := vm.Local[loaded](vm.RuntimeOf(L))
	if l.traces == nil {
		l.traces = map[*vm.Thread]texts{}
	}
	if delete(l.traces, vm.ThreadOf(L)); lua.LVAsBool(vm.Arg(L, 1)) {
		l.traces[vm.ThreadOf(L)] = texts{}
	}
	return 0
}

func traced(L *lua.LState) texts { return vm.Local[loaded](vm.RuntimeOf(L)).traces[vm.ThreadOf(L)] }

// sourceRan takes (module, name, source, args).
func sourceRan(L *lua.LState) int {
	setSource(L, &dataSource{source: vm.CheckString(L, 3), args: vm.CheckString(L, 4), files: traced(L)})
	return 0
}

// originOf returns the file that returned a table, or whose table was compiled to a string, or nil.
func (l *loaded) originOf(value lua.LValue) *member {
	for _, m := range l.members {
		if bytes, ok := value.(lua.LString); ok && m.compiled == maphash.String(hashSeed, string(bytes)) || lua.LValue(m.returned.Value()) == value {
			return m
		}
	}
	for _, h := range l.held {
		if value.Type() == lua.LTTable && vm.GetString(stdlib.Loaded(l.service.Runtime()), h.instance.name) == value {
			return h.instance.member
		}
	}
	return nil
}

// tableCompiled takes (table, bytes).
func tableCompiled(L *lua.LState) int {
	if from := vm.Local[loaded](vm.RuntimeOf(L)).originOf(vm.Arg(L, 1)); from != nil {
		from.compiled = maphash.String(hashSeed, vm.CheckString(L, 2))
	}
	return 0
}

// tableShared takes (module, name, value).
func tableShared(L *lua.LState) int {
	l, source := vm.Local[loaded](vm.RuntimeOf(L)), &dataSource{byTable: true, files: texts{}}
	from := l.originOf(vm.Arg(L, 3))
	if from != nil {
		source.source, source.unproven = "@"+from.version.path, from.version.source
		keys := l.reloader.withRequired([]string{from.version.key}, nil)
		for _, m := range l.members {
			if slices.Contains(keys, m.version.key) {
				source.files[m.version.key] = m.version.source
			}
		}
	}
	setSource(L, source)
	return 0
}

func setSource(L *lua.LState, source *dataSource) {
	r, name := Of(host.Of(L).Node()), dataName{vm.CheckString(L, 1), vm.CheckString(L, 2)}
	r.mu.Lock()
	defer r.mu.Unlock()
	if delete(r.sources, name); len(source.files) > 0 {
		r.sources[name] = source
	}
}

// stagedData is the next version of one name, checked and not yet published.
type stagedData struct {
	name       dataName
	was, after *dataSource
	// because has the keys of its files that are in the job.
	because []string
	// publish is nil if there is nothing to publish. It fails if the program has shared another version meanwhile.
	publish func() bool
	readers int
	note    note
}

func (j *job) affectedData() (data []*stagedData) {
	j.reloader.mu.Lock()
	defer j.reloader.mu.Unlock()
	for name, source := range j.reloader.sources {
		if because := slices.DeleteFunc(slices.Collect(maps.Keys(source.files)), func(key string) bool { return j.byKey[key] == nil }); len(because) > 0 {
			data = append(data, &stagedData{name: name, was: source, after: source, because: because})
		}
	}
	slices.SortFunc(data, func(a, b *stagedData) int { return strings.Compare(a.name.String(), b.name.String()) })
	return data
}

func (j *job) stageData(ctx context.Context, node *host.Node) ([]*stagedData, error) {
	data := j.affectedData()
	if data == nil {
		return nil, nil
	}
	runner, err := node.Launch("sharedatad", nil)
	if err != nil {
		return nil, err
	}
	defer node.Kill(runner.Handle())
	ctx, gone := context.WithCancel(ctx)
	defer gone()
	defer node.Core.Watch(runner.Handle(), gone)()
	for _, staged := range data {
		done := make(chan error, 1)
		runner.Post(func(s *host.Service) {
			s.Fork(vm.Operator("reload", func(L *lua.LState) int {
				L.Push(vm.Operator("reload", staged.run))
				if err := vm.PCall(L, 0, 0, nil); err != nil {
					done <- errors.New(vm.Display(L, err.Value))
				} else {
					done <- nil
				}
				return 0
			}))
		})
		select {
		case err = <-done:
		case <-ctx.Done():
			err = errors.New("its source ended the service that ran it")
		case <-time.After(passLimit):
			err = fmt.Errorf("its source ran for %s", passLimit)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", staged.name, err)
		}
	}
	return data, nil
}

func (staged *stagedData) run(L *lua.LState) int {
	was, name := staged.was, staged.name
	module := vm.Apply(L, vm.GetString(vm.RuntimeOf(L).Globals, "require"), lua.LString("luanet.datasource"))
	call := func(function string, args ...lua.LValue) lua.LValue {
		first := []lua.LValue{lua.LString(name.module), lua.LString(name.name)}
		return vm.Apply(L, vm.Index(L, module, lua.LString(function)), append(first, args...)...)
	}
	if was.unproven != "" && !lua.LVAsBool(call("gives", lua.LString(was.unproven))) {
		staged.note = note{kind: needsRestart, text: name.String() + " is not just what its file returns, so the program must share it again"}
		return 0
	}
	files := texts{}
	vm.Local[loaded](vm.RuntimeOf(L)).traces = map[*vm.Thread]texts{vm.ThreadOf(L): files}
	next, differs := vm.ToObject[func() (int, func() bool)](call("stage", lua.LString(was.source), lua.LString(was.args), lua.LBool(!was.byTable)))
	staged.after = &dataSource{source: was.source, args: was.args, files: files, byTable: was.byTable}
	if differs {
		staged.readers, staged.publish = next()
		staged.note = note{kind: changed, text: name.String()}
	}
	return 0
}

func (r *Reloader) publishData(staged *stagedData) {
	if staged.publish != nil && !staged.publish() {
		staged.readers, staged.note = 0, note{kind: failed, text: staged.name.String() + " was updated by the program during the reload, and keeps that"}
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.sources[staged.name] == staged.was {
		r.sources[staged.name] = staged.after
	}
}
