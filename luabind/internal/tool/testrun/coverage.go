package testrun

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/host"
	"luanet/luabind/internal/host/code"
	"luanet/luabind/internal/lua/vm"
)

// coverage counts how often each instruction of the project's files runs.
type coverage struct {
	mu        sync.Mutex
	functions map[*vm.Proto]*counted
}

type counted struct {
	path string
	hits []int64 // by instruction
}

func newCoverage() *coverage { return &coverage{functions: map[*vm.Proto]*counted{}} }

func (c *coverage) attach(node *host.Node) {
	node.Code.OnCompiled.Add(func(file *code.File) {
		if !strings.HasSuffix(file.Path, fileSuffix) {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.add(filepath.Clean(file.Path), file.Proto)
		}
	})
	node.On.Open.Add(func(s *host.Service) { s.Runtime().Watch(c.stepper()) })
}

func (c *coverage) add(path string, proto *vm.Proto) {
	c.functions[proto] = &counted{path, make([]int64, len(proto.Code))}
	for _, child := range proto.Children {
		c.add(path, child)
	}
}

// stepper counts without a lock, since a simulation runs one handler at a time.
func (c *coverage) stepper() vm.Watcher {
	var proto *vm.Proto
	var function *counted
	return func(L *lua.LState, event vm.Event) {
		if event != vm.Stepping {
			return
		}
		frame := vm.CurrentFrame(L)
		if running := vm.ProtoOf(frame.Fn.Proto); running != proto {
			c.mu.Lock()
			proto, function = running, c.functions[running]
			c.mu.Unlock()
		}
		if function != nil {
			function.hits[frame.Pc()]++
		}
	}
}

// lineHits gives each line the count of its busiest instruction. It leaves out what
// a line may have but never run: jumps, the ends of scopes, and the return that ends every function.
func lineHits(proto *vm.Proto, hits []int64) map[int]int64 {
	lines := map[int]int64{}
	for pc, in := range proto.Code[:len(proto.Code)-1] {
		if line := int(proto.Lines[pc]); line > 0 && in.Code != vm.OpJump && in.Code != vm.OpLoop && in.Code != vm.OpClose {
			lines[line] = max(lines[line], hits[pc])
		}
	}
	return lines
}

// write saves the counts as LCOV, and prints a summary.
func (c *coverage) write(path string, out *lineWriter) error {
	files := map[string]map[int]int64{}
	for proto, function := range c.functions {
		if files[function.path] == nil {
			files[function.path] = map[int]int64{}
		}
		for line, hits := range lineHits(proto, function.hits) {
			files[function.path][line] += hits
		}
	}
	var lcov strings.Builder
	var allHit, allFound int
	for _, name := range slices.Sorted(maps.Keys(files)) {
		lines, hit := files[name], 0
		fmt.Fprintf(&lcov, "TN:\nSF:%s\n", name)
		for _, line := range slices.Sorted(maps.Keys(lines)) {
			fmt.Fprintf(&lcov, "DA:%d,%d\n", line, lines[line])
			hit += int(min(lines[line], 1))
		}
		fmt.Fprintf(&lcov, "LF:%d\nLH:%d\nend_of_record\n", len(lines), hit)
		out.line("cover    %s %s", share(hit, len(lines)), name)
		allHit, allFound = allHit+hit, allFound+len(lines)
	}
	out.line("coverage %s in all", share(allHit, allFound))
	return os.WriteFile(path, []byte(lcov.String()), 0o644)
}

func share(hit, found int) string {
	return fmt.Sprintf("%5.1f%% (%d of %d lines)", 100*float64(hit)/float64(max(found, 1)), hit, found)
}
