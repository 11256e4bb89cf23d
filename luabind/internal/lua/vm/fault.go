package vm

import (
	"fmt"

	lua "github.com/yuin/gopher-lua"
)

// operandError raises "attempt to <action> a T value", and names the operand in
// that slot of the running instruction. Inside a library function, it has neither name nor position.
func operandError(L *lua.LState, action string, value lua.LValue, slot int) {
	operandFault(L, fmt.Sprintf("attempt to %s a %s value", action, objectTypeName(L, value)), slot, "")
}

// operandFault raises a message that has the name of an operand between two texts.
func operandFault(L *lua.LState, before string, slot int, after string) {
	frame, name := CurrentFrame(L).visible(), ""
	if frame != nil && !frame.Fn.IsG {
		if operand, ok := ProtoOf(frame.Fn.Proto).operand(frame.Pc(), slot); ok {
			name = fmt.Sprintf(" (%s '%s')", operand.Kind, operand.Name)
		}
	}
	Throw(lua.LString(frame.Where() + before + name + after))
}

func cannotCall(L *lua.LState, value lua.LValue) {
	name := ""
	if kind, callee := (&Frame{Parent: CurrentFrame(L)}).Name(); kind != "" && !CurrentFrame(L).Fn.IsG {
		name = fmt.Sprintf(" (%s '%s')", kind, callee)
	}
	operandFault(L, "attempt to call a "+objectTypeName(L, value)+" value"+name, -1, "")
}
