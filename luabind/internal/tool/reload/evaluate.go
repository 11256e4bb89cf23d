package reload

import (
	"strings"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
)

// How an update gets the values that its changes need.

// valueOf returns Go's nil for a value that is not known.
func (u *update) valueOf(o *operand) lua.LValue {
	switch {
	case o.constant != nil:
		return o.constant
	case o.record != nil:
		if *o.record < 0 {
			return nil
		}
		return u.instance.state.records[*o.record]
	case o.cell != nil:
		state := u.draft
		if o.cell.old {
			state = u.instance.state
		}
		if cell := u.cell(state, o.cell.variable); cell != nil {
			return cell.Value()
		}
		return nil
	}
	results, value := u.evaluate(o.evaluation), lua.LNil
	if results == nil {
		return nil
	} else if o.pick < len(results) {
		value = results[o.pick]
	}
	if o.keepAs >= 0 && u.draft.records[o.keepAs] != value {
		u.draft.remember(o.keepAs, value)
	}
	return value
}

func (u *update) cell(s *state, variable int) *lua.Upvalue {
	if variable == environment {
		return u.instance.environment
	}
	return s.cells[variable]
}

// evaluate returns nil for what a dry run leaves out.
func (u *update) evaluate(e *evaluation) []lua.LValue {
	if results, done := u.results[e]; done {
		return results
	}
	if u.mode == dryRun && e.calls {
		u.guessing = true
		return nil
	}
	fn := &lua.LFunction{Proto: &e.origin.proto.FunctionProto}
	u.instance.anchor.Attach(fn)
	for _, captured := range e.origin.captures {
		cell := u.cell(u.draft, captured.variable)
		if cell == nil {
			u.raise(e.line, "the file is still loading, and has not yet declared "+captured.name)
		}
		fn.Upvalues = append(fn.Upvalues, cell)
	}
	L, top := u.L, u.L.GetTop()
	L.Push(fn)
	if err := vm.PCall(L, vm.Return(L, u.instance.args...), lua.MultRet, nil); err != nil && u.guessing {
		return nil
	} else if err != nil {
		u.raiseFrom(e, vm.Display(L, err.Value))
	}
	u.results[e] = append([]lua.LValue{}, vm.Args(L)[top:]...)
	L.SetTop(top)
	return u.results[e]
}

// raiseFrom names the expression's own line, unless the error does.
func (u *update) raiseFrom(e *evaluation, text string) {
	if strings.HasPrefix(text, e.origin.proto.SourceName+":") {
		vm.Throw(lua.LString(text))
	}
	u.raise(e.line, text)
}
