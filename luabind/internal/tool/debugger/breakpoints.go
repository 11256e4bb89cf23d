package debugger

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/google/go-dap"

	"luanet/luabind/internal/host"
	"luanet/luabind/internal/host/packed"
	"luanet/luabind/internal/lua/compiler"
	"luanet/luabind/internal/lua/syntax"
	"luanet/luabind/internal/lua/vm"
)

// testerService runs tests, each under an xpcall in testRunner.
const testerService, testRunner = "luanet_tester", "luanet:lualib/luanet/test.lua"

// A breakpoint is a place in a file, not in compiled code, and so outlives a reload.
type breakpoint struct {
	id        int
	key       string
	condition string
	// message, for a log point, has text and expressions in turn.
	message []string
}

// A plan is what to stop for. It never changes, so services read it without a lock.
type plan struct {
	byLine           map[int][]*breakpoint
	uncaught, caught bool
	ended            bool
}

func (p *plan) needsWatching(service *host.Service) bool {
	return len(p.byLine) > 0 || p.caught || p.uncaught && service.Name() == testerService
}

// adopt starts the trackers that a plan needs, ahead of any message sent from now on. They end by themselves.
func (s *Session) adopt(next *plan) {
	if s.noDebug {
		return
	}
	previous := s.plan.Swap(next)
	for _, service := range s.selected() {
		if next.needsWatching(service) && !previous.needsWatching(service) {
			service.Soon(func() { s.track(service).watch() })
		}
	}
}

func (s *Session) setExceptionBreakpoints(args dap.SetExceptionBreakpointsArguments) (any, error) {
	next := *s.plan.Load()
	next.uncaught, next.caught = slices.Contains(args.Filters, uncaughtFilter), slices.Contains(args.Filters, caughtFilter)
	s.adopt(&next)
	return nil, nil
}

func (s *Session) setBreakpoints(args dap.SetBreakpointsArguments) (any, error) {
	key, next := s.paths.fromEditor(args.Source.Path), *s.plan.Load()
	earlier := next.byLine
	next.byLine = map[int][]*breakpoint{}
	for line, others := range earlier {
		if others = slices.DeleteFunc(slices.Clone(others), func(b *breakpoint) bool { return b.key == key }); len(others) > 0 {
			next.byLine[line] = others
		}
	}
	file, unreadable := readSourceFile(key)
	answers := make([]dap.Breakpoint, len(args.Breakpoints))
	for i, wanted := range args.Breakpoints {
		b, err := newBreakpoint(s.newID(), key, wanted)
		line := 0
		if err = cmp.Or(unreadable, err); err == nil {
			line, err = file.place(wanted.Line - s.lineShift)
		}
		if err != nil {
			answers[i] = dap.Breakpoint{Id: b.id, Line: wanted.Line, Message: err.Error()}
			continue
		}
		next.byLine[line] = append(next.byLine[line], b)
		answers[i] = dap.Breakpoint{Id: b.id, Line: line + s.lineShift, Verified: true, Source: &args.Source}
		s.record(nil, "set a breakpoint at %q, line %d, with the condition %q and the message %q", key, line, wanted.Condition, wanted.LogMessage)
	}
	if node := s.node.Load(); node != nil && unreadable == nil && len(answers) > 0 {
		if loaded := node.Code.Cached(key); loaded != nil && loaded.Source != file.text {
			s.say("%s has changed since the node loaded it, so its lines may not match until it is reloaded", args.Source.Path)
		}
	}
	s.adopt(&next)
	return dap.SetBreakpointsResponseBody{Breakpoints: answers}, nil
}

func newBreakpoint(id int, key string, wanted dap.SourceBreakpoint) (*breakpoint, error) {
	b := &breakpoint{id, key, strings.TrimSpace(wanted.Condition), splitMessage(wanted.LogMessage)}
	if wanted.HitCondition != "" {
		return b, errors.New("luanet has no hit counts: use a condition")
	}
	expressions := []string{b.condition}
	for i := 1; i < len(b.message); i += 2 {
		expressions = append(expressions, b.message[i])
	}
	for _, expression := range expressions {
		if _, err := syntax.Parse("return "+expression, "=expression"); err != nil {
			return b, fmt.Errorf("%s is no expression: %w", expression, err)
		}
	}
	return b, nil
}

// splitMessage finds the expressions, which stand in braces and may hold braces.
func splitMessage(message string) (parts []string) {
	if message == "" {
		return nil
	}
	text, open, depth := 0, 0, 0
	for i, c := range message {
		if c == '{' {
			if depth++; depth == 1 {
				open = i
			}
		} else if c == '}' && depth > 0 {
			if depth--; depth == 0 {
				parts, text = append(parts, message[text:open], message[open+1:i]), i+1
			}
		}
	}
	return append(parts, message[text:])
}

// A sourceFile knows where a breakpoint can stand.
type sourceFile struct {
	text      string
	lines     []string
	codeLines []int // in order
	// bodies has the first line of each function, by the line of its heading.
	bodies map[int]int
}

var (
	lineEnd         = regexp.MustCompile(`\r\n|\n\r|\n|\r`)
	functionHeading = regexp.MustCompile(`^\s*(?:local\s+)?function\s+([\w.:]+)`)
)

func readSourceFile(path string) (*sourceFile, error) {
	text, err := packed.ReadChunk(path)
	if err != nil {
		return nil, fmt.Errorf("%w; for a node on another machine, set localRoot", err)
	}
	main, err := compiler.Compile(text, "@"+path)
	if err != nil {
		return nil, err
	}
	file := &sourceFile{text: text, lines: lineEnd.Split(text, -1), bodies: map[int]int{}}
	file.add(main)
	slices.Sort(file.codeLines)
	return file, nil
}

func (f *sourceFile) add(proto *vm.Proto) {
	for _, line := range proto.Lines {
		if line > 0 {
			f.codeLines = append(f.codeLines, int(line))
			f.bodies[proto.LineDefined] = cmp.Or(f.bodies[proto.LineDefined], int(line))
		}
	}
	for _, child := range proto.Children {
		f.add(child)
	}
}

// place moves a breakpoint down to a line with code, and from a function's heading into its body.
func (f *sourceFile) place(line int) (int, error) {
	at, _ := slices.BinarySearch(f.codeLines, line)
	if at == len(f.codeLines) {
		return 0, errors.New("there is no code on or after this line")
	}
	for line = max(line, 1); line <= f.codeLines[at]; line++ {
		if f.bodies[line] != 0 && functionHeading.MatchString(f.lines[line-1]) {
			return f.bodies[line], nil
		}
	}
	return f.codeLines[at], nil
}
