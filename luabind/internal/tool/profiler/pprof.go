package profiler

import (
	"cmp"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/google/pprof/profile"
	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/host"
	"luanet/luabind/internal/host/code"
	"luanet/luabind/internal/lua/vm"
)

var definition = regexp.MustCompile(`\bfunction\s+([\w.:]+)|([\w.]+)\s*=\s*function\b`)

// Profile returns a stopped recording in pprof's form. Each stack has its service as its root, and as a label.
func (r *Recording) Profile() *profile.Profile {
	b := builder{
		code: r.profiler.node.Code, functions: map[place]*profile.Function{}, sources: map[string][]string{},
		Profile: &profile.Profile{
			SampleType: []*profile.ValueType{{Type: "samples", Unit: "count"}, {Type: "cpu", Unit: "nanoseconds"}},
			PeriodType: &profile.ValueType{Type: "cpu", Unit: "nanoseconds"}, Period: int64(period),
			TimeNanos: r.began.UnixNano(), DurationNanos: int64(r.took),
			Mapping: []*profile.Mapping{{ID: 1, File: "lua", HasFunctions: true, HasFilenames: true, HasLineNumbers: true}},
		},
	}
	for _, at := range r.places {
		b.addLocation(at)
	}
	roots := map[string]*profile.Location{}
	for _, key := range slices.Sorted(maps.Keys(r.stacks)) {
		s := r.stacks[key]
		sample := &profile.Sample{Value: []int64{s.samples, s.samples * int64(period)}, Label: map[string][]string{"service": {s.service}}}
		for _, number := range s.places {
			sample.Location = append(sample.Location, b.Location[number])
		}
		if roots[s.service] == nil {
			roots[s.service] = b.addLocation(place{Name: "service " + s.service})
		}
		sample.Location = append(sample.Location, roots[s.service])
		b.Sample = append(b.Sample, sample)
	}
	return b.Profile
}

type builder struct {
	*profile.Profile
	code      *code.Cache
	functions map[place]*profile.Function
	sources   map[string][]string
}

func (b *builder) addLocation(at place) *profile.Location {
	key := place{Proto: at.Proto, Name: at.Name}
	if b.functions[key] == nil {
		function := &profile.Function{ID: uint64(len(b.Function) + 1), Name: at.Name}
		if at.Proto != nil {
			function.Filename, function.StartLine = at.Proto.SourceName, int64(at.Proto.LineDefined)
			if path, isFile := strings.CutPrefix(vm.ProtoOf(at.Proto).Source, "@"); isFile {
				function.Filename = path
			}
			function.Name = b.nameOf(at.Proto, function.Filename)
		}
		b.functions[key], b.Function = function, append(b.Function, function)
	}
	line := profile.Line{Function: b.functions[key], Line: int64(at.Line)}
	location := &profile.Location{ID: uint64(len(b.Location) + 1), Mapping: b.Mapping[0], Line: []profile.Line{line}}
	b.Location = append(b.Location, location)
	return location
}

// nameOf reads the name from the definition, since most handlers are called as CMD[command], which has none.
func (b *builder) nameOf(proto *lua.FunctionProto, path string) string {
	if proto.LineDefined == 0 {
		return "main chunk of " + path
	}
	lines, read := b.sources[path]
	if file := b.code.Cached(path); !read && file != nil {
		lines = strings.Split(file.Source, "\n")
		b.sources[path] = lines
	}
	if proto.LineDefined <= len(lines) {
		if match := definition.FindStringSubmatch(lines[proto.LineDefined-1]); match != nil {
			return cmp.Or(match[1], match[2])
		}
	}
	return fmt.Sprintf("function at %s:%d", path, proto.LineDefined)
}

// A wholeRun writes its recording when the node ends.
type wholeRun struct {
	recording *Recording
	file      *os.File
}

// ToFile records from now until the node ends.
func ToFile(node *host.Node, path string) error {
	file, err := os.Create(path)
	if err != nil {
		return fmt.Errorf("cannot write the profile: %w", err)
	}
	node.Stopping.Closers.Add(&wholeRun{Start(node), file})
	return nil
}

func (w *wholeRun) Close() error {
	w.recording.Stop()
	if err := cmp.Or(w.recording.Profile().Write(w.file), w.file.Close()); err != nil {
		w.recording.profiler.node.Log(0, slog.LevelError, "cannot write the profile: "+err.Error())
	}
	return nil
}
