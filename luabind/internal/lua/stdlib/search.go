package stdlib

import (
	"strings"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/stdlib/pattern"
	"luanet/luabind/internal/lua/vm"
)

type patternCaller struct{ L *lua.LState }

func (c patternCaller) Poll()                 { vm.Poll(c.L) }
func (c patternCaller) Fail(complaint string) { vm.Raise(c.L, "%s", complaint) }

// A search is a pattern at work on a subject, for Lua code.
type search struct {
	pattern.Matcher
	L     *lua.LState
	match pattern.Span
	// expansions counts the escapes of a replacement string, over all matches.
	replaced   bool // by a table or a function
	expansions int
}

// maxPattern keeps the compiled form of a pattern under about 100 MB.
const maxPattern = 1 << 20

// longPattern is the length from which a compiled pattern is worth counting.
const longPattern = 512

func compilePattern(L *lua.LState, source string) *pattern.Pattern {
	if len(source) > maxPattern {
		vm.Raise(L, "pattern too complex (longer than 1 MiB)")
	}
	vm.Scanned(L, len(source))
	return stateOf(L).options.patterns.Compile(source)
}

func (s *search) init(L *lua.LState, subject string, p *pattern.Pattern) {
	s.L, s.Pattern, s.Subject, s.Caller = L, p, subject, patternCaller{L}
}

// find looks for the next match, other than an empty one at the end of the previous.
func (s *search) find(from, previousEnd int) (found bool) {
	if s.match, found = s.Find(from); found && s.match.End == previousEnd {
		s.match, found = s.Find(from + 1)
	}
	if found {
		vm.Scanned(s.L, s.match.End-from)
	} else if !s.Pattern.Anchored() {
		vm.Scanned(s.L, len(s.Subject)-from)
	}
	return found
}

// capture returns capture i. The whole match stands in for the first if there is none.
func (s *search) capture(i int) lua.LValue {
	span := s.match
	if s.Pattern.Captures() > 0 {
		if span = s.Capture(i); s.Pattern.IsPosition(i) {
			return vm.BoxInteger(s.L, int64(span.Start+1))
		}
	}
	return substring(s.L, s.Subject, span.Start, span.End)
}

func (s *search) pushCaptures(atLeast int) int {
	count := max(s.Pattern.Captures(), atLeast)
	for i := range count {
		s.L.Push(s.capture(i))
	}
	return count
}

func searchArgs(L *lua.LState) (subject, source string, from int) {
	subject, source = vm.CheckString(L, 1), vm.CheckString(L, 2)
	return subject, source, startOffset(optInteger(L, 3, 1), len(subject))
}

func stringFind(L *lua.LState) int {
	subject, source, from := searchArgs(L)
	if from > len(subject) {
		return push(L, lua.LNil)
	}
	if lua.LVAsBool(vm.Arg(L, 4)) || pattern.IsPlain(source) {
		offset := strings.Index(subject[from:], source)
		if offset < 0 {
			vm.Scanned(L, len(subject)-from+len(source))
			return push(L, lua.LNil)
		}
		vm.Scanned(L, offset+len(source))
		return pushCount(L, from+offset+1) + pushCount(L, from+offset+len(source))
	}
	var s search
	if s.init(L, subject, compilePattern(L, source)); !s.find(from, -1) {
		return push(L, lua.LNil)
	}
	return pushCount(L, s.match.Start+1) + pushCount(L, s.match.End) + s.pushCaptures(0)
}

func stringMatch(L *lua.LState) int {
	subject, source, from := searchArgs(L)
	var s search
	if s.init(L, subject, compilePattern(L, source)); !s.find(from, -1) {
		return push(L, lua.LNil)
	}
	return s.pushCaptures(1)
}

func stringGmatch(L *lua.LState) int {
	subject, source, from := searchArgs(L)
	if strings.HasPrefix(source, "^") {
		source = "%" + source // an anchor would stop the iteration, so Lua takes it literally
	}
	p, previousEnd := compilePattern(L, source), -1
	held := []lua.LValue{vm.Arg(L, 1)}
	if len(source) > longPattern {
		vm.Charge(L, p.HeldBytes())
		held = append(held, &vm.Light{Value: p})
	}
	return push(L, vm.Closure("", func(L *lua.LState) int {
		var s search
		if s.init(L, subject, p); !s.find(from, previousEnd) {
			return 0
		}
		from, previousEnd = s.match.End, s.match.End
		return s.pushCaptures(1)
	}, held...))
}

func stringGsub(L *lua.LState) int {
	subject, source, replacement := vm.CheckString(L, 1), vm.CheckString(L, 2), vm.Arg(L, 3)
	template, isTemplate := vm.ToString(replacement)
	limit := optInteger(L, 4, int64(len(subject))+1)
	if kind := replacement.Type(); !isTemplate && kind != lua.LTTable && kind != lua.LTFunction {
		vm.TypeError(L, 3, "string/function/table")
	}
	var s search
	if s.init(L, subject, compilePattern(L, source)); s.Pattern.Anchored() {
		limit = min(limit, 1)
	}
	var scratch [scratchSize]byte
	result, copied, count := scratch[:0], 0, int64(0)
	for previousEnd := -1; count < limit && s.find(copied, previousEnd); count++ {
		result = vm.AppendText(L, result, subject[copied:s.match.Start])
		if isTemplate {
			result = s.appendExpanded(result, template)
		} else {
			result = vm.AppendText(L, result, s.lookUp(replacement))
		}
		copied, previousEnd = s.match.End, s.match.End
	}
	if count == 0 || !isTemplate && !s.replaced {
		L.Push(lua.LString(subject))
	} else {
		pushCopy(L, vm.AppendText(L, result, subject[copied:]))
	}
	return 1 + vm.PushInteger(L, count)
}

// scratchSize is the room on the Go stack for building a short string.
const scratchSize = 128

// pushCopy pushes a string that was begun in scratch room.
func pushCopy(L *lua.LState, text []byte) int { return pushBuilt(L, vm.CloneText(L, vm.Bytes(text))) }

func (s *search) appendExpanded(result []byte, template string) []byte {
	for {
		before, after, escaped := strings.Cut(template, "%")
		if result = vm.AppendText(s.L, result, before); !escaped {
			return result
		}
		if after == "" || after[0] != '%' && !isDigit(after[0]) {
			vm.Raise(s.L, "invalid use of '%%' in replacement string")
		}
		span, index := s.match, int(after[0])-'1'
		switch {
		case after[0] == '%':
			result = append(result, '%')
		case index >= max(s.Pattern.Captures(), 1):
			vm.Raise(s.L, "invalid capture index %%%c in replacement string", after[0])
		case index >= 0 && s.Pattern.IsPosition(index):
			result = vm.AppendNumber(result, s.capture(index))
		case index >= 0 && s.Pattern.Captures() > 0:
			span = s.Capture(index)
			fallthrough
		default:
			result = vm.AppendText(s.L, result, s.Subject[span.Start:span.End])
		}
		template = after[1:]
		s.expansions++
		vm.PollAt(s.L, s.expansions)
	}
}

// lookUp asks a table or a function what replaces the match.
func (s *search) lookUp(replacement lua.LValue) string {
	var value lua.LValue
	if replacement.Type() == lua.LTTable {
		value = vm.Index(s.L, replacement, s.capture(0))
	} else {
		s.L.Push(replacement)
		vm.Call(s.L, s.pushCaptures(1), 1)
		value = s.L.Get(-1)
		s.L.Pop(1)
	}
	if !lua.LVAsBool(value) {
		return s.Subject[s.match.Start:s.match.End]
	}
	text, ok := vm.ToString(value)
	if !ok {
		vm.Raise(s.L, "invalid replacement value (a %s)", vm.TypeName(value))
	}
	s.replaced = true
	return text
}
