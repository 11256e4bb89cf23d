package vm

import (
	"fmt"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// A long traceback keeps this many levels from each end.
const tracebackHead, tracebackTail = 10, 11

// CurrentFrame returns the running call, even that of an Operator.
func CurrentFrame(L *lua.LState) *Frame { return stackOf(L).frame }

// Frame returns the call at a level of t's stack, where 0 is the newest, or nil.
func (t *Thread) Frame(level int) *Frame {
	if t.stack == nil || level < 0 {
		return nil
	}
	frame := t.stack.frame.visible()
	for ; frame != nil && level > 0; level-- {
		frame = frame.Caller()
	}
	return frame
}

// Caller returns the next older level, or nil.
func (f *Frame) Caller() *Frame { return f.Parent.visible() }

func (f *Frame) hidden() bool {
	return f.Fn.IsG && goFunctionOf(f.Fn).hidden
}

func (f *Frame) visible() *Frame {
	for f != nil && f.hidden() {
		f = f.Parent
	}
	return f
}

// Line returns the line that is running, or -1 in a Go function.
func (f *Frame) Line() int {
	if f.Fn.IsG {
		return -1
	}
	return int(ProtoOf(f.Fn.Proto).Lines[max(f.Pc(), 1)])
}

// Where returns "file:line: " for a Lua function, and "" for a Go function or no frame.
func (f *Frame) Where() string {
	if f == nil || f.Fn.IsG {
		return ""
	}
	if f.Line() < 0 {
		return "?:-1: " // stripped code
	}
	return fmt.Sprintf("%s:%d: ", f.Fn.Proto.SourceName, f.Line())
}

// HookCaller is the name of the Operator that calls a debug hook.
const HookCaller = "hook"

// Name returns how the caller named the function, as debug.getinfo's namewhat and name.
func (f *Frame) Name() (kind, name string) {
	caller := f.Parent
	if caller == nil || f.IsTailCall() {
		return "", ""
	}
	if caller.hidden() && caller.Parent != nil {
		if FunctionName(caller.Fn) == HookCaller {
			return "hook", "?"
		}
		return "metamethod", FunctionName(caller.Fn)
	}
	if caller.Fn.IsG {
		return "", ""
	}
	switch code := caller.at.Code; {
	case code == OpCall || code == OpTailCall:
		if operand, ok := ProtoOf(caller.Fn.Proto).operand(caller.Pc(), 0); ok {
			return operand.Kind.String(), operand.Name
		}
	case code == OpEachCall:
		return "for iterator", "for iterator"
	case code.event() != "":
		return "metamethod", code.event()
	}
	return "", ""
}

func (f *Frame) describe() string {
	kind, name := f.Name()
	switch {
	case FunctionName(f.Fn) != "":
		return fmt.Sprintf("function '%s'", FunctionName(f.Fn))
	case kind == "global":
		return fmt.Sprintf("function '%s'", name)
	case kind != "":
		return fmt.Sprintf("%s '%s'", kind, name)
	case f.Fn.IsG:
		return "?"
	case f.Fn.Proto.LineDefined == 0:
		return "main chunk"
	}
	return fmt.Sprintf("function <%s:%d>", f.Fn.Proto.SourceName, f.Fn.Proto.LineDefined)
}

// Traceback returns "stack traceback:" and a line for each level of t from the given one.
func (t *Thread) Traceback(level int) string {
	var text strings.Builder
	text.WriteString("stack traceback:")
	depth := 0
	for f := t.Frame(level); f != nil; f = f.Caller() {
		depth++
	}
	skipped := depth - tracebackHead - tracebackTail
	for i, f := 0, t.Frame(level); f != nil; i, f = i+1, f.Caller() {
		if skipped > 1 && i >= tracebackHead && i < tracebackHead+skipped {
			if i == tracebackHead {
				fmt.Fprintf(&text, "\n\t...\t(skipping %d levels)", skipped)
			}
			continue
		}
		where := f.Where()
		if where == "" {
			where = "[C]: "
		}
		fmt.Fprintf(&text, "\n\t%sin %s", where, f.describe())
		if f.IsTailCall() {
			text.WriteString("\n\t(...tail calls...)")
		}
	}
	return text.String()
}

// Variable finds the nth live local of a frame of t, or its -nth extra argument.
// The slot is good until the thread next runs or pushes; it is nil if there is no such variable.
func (t *Thread) Variable(f *Frame, n int) (name string, slot *lua.LValue) {
	registers := t.Registers()
	at := func(name string, index int) (string, *lua.LValue) {
		if index >= len(registers) {
			return "", nil
		}
		if registers[index] == nil {
			registers[index] = lua.LNil
		}
		return name, &registers[index]
	}
	// What has no name is a temporary, up to where the next call begins.
	name, end := "(C temporary)", len(registers)
	if f != t.stack.frame {
		end = f.next.base - 1
		if callee := f.next.Fn; !callee.IsG && callee.Proto.IsVarArg != 0 && f.next.extra > 0 {
			end -= int(f.next.extra) + int(callee.Proto.NumParameters)
		}
	}
	if !f.Fn.IsG {
		proto := ProtoOf(f.Fn.Proto)
		if n < 0 && proto.IsVarArg != 0 && -n <= int(f.extra) {
			return at("(vararg)", f.base-int(f.extra)-n-1)
		}
		pc := max(f.Pc(), 1)
		for _, variable := range proto.Locals {
			if variable.Register == n-1 && variable.StartPc <= pc && pc < variable.EndPc {
				return at(variable.Name, f.base+variable.Register)
			}
		}
		name = "(temporary)"
	}
	if n < 1 || n > end-f.base {
		return "", nil
	}
	return at(name, f.base+n-1)
}
