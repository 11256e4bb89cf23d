package reload

import (
	"cmp"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/syntax"
	"luanet/luabind/internal/lua/vm"
)

// The forms of expressions and statements that a reload knows.

// constantOf returns the value of a literal, LNil for no expression, and otherwise Go's nil.
func constantOf(e syntax.Expr) lua.LValue {
	switch e := e.(type) {
	case nil, *syntax.Nil:
		return lua.LNil
	case *syntax.Bool:
		return lua.LBool(e.Value)
	case *syntax.Integer:
		return vm.Integer(e.Value)
	case *syntax.Float:
		return lua.LNumber(e.Value)
	case *syntax.String:
		return lua.LString(e.Value)
	}
	return nil
}

// tableOf takes apart "{...}" and "setmetatable({...}, metatable)".
func tableOf(e syntax.Expr) (literal *syntax.Table, metatable syntax.Expr) {
	if call, ok := e.(*syntax.Call); ok && len(call.Args) == 2 && calleeName(call) == "setmetatable" {
		e, metatable = call.Args[0], call.Args[1]
	}
	literal, _ = e.(*syntax.Table)
	return literal, metatable
}

// wrappedBy returns the one table literal among the arguments of a call such as "read_only {...}", or nil.
func wrappedBy(e syntax.Expr) (literal *syntax.Table) {
	call, ok := e.(*syntax.Call)
	if !ok || calleeName(call) == "setmetatable" {
		return nil
	}
	for _, arg := range call.Args {
		if table, ok := arg.(*syntax.Table); ok && literal != nil {
			return nil
		} else if ok {
			literal = table
		}
	}
	return literal
}

// literalOf returns the table literal that an expression gives or wraps, or nil.
func literalOf(e syntax.Expr) *syntax.Table {
	literal, _ := tableOf(e)
	return cmp.Or(literal, wrappedBy(e))
}

// mayBuild leaves out require, whose result lives on in package.loaded.
func mayBuild(n syntax.Node) bool {
	call, isCall := n.(*syntax.Call)
	_, isTable := n.(*syntax.Table)
	return isTable || isCall && calleeName(call) != "require"
}

// isOpen reports whether an expression may have any number of values.
func isOpen(e syntax.Expr) bool {
	switch e.(type) {
	case *syntax.Call, *syntax.Vararg:
		return true
	}
	return false
}

func splitPath(target syntax.Expr) (root syntax.Expr, keys []syntax.Expr) {
	index, ok := target.(*syntax.Index)
	if !ok {
		return target, nil
	}
	root, keys = splitPath(index.Object)
	return root, append(keys, index.Key)
}

// calleeName returns the last word of what a call calls.
func calleeName(call *syntax.Call) string {
	if call.Method != nil {
		return ""
	}
	switch callee := call.Callee.(type) {
	case *syntax.Name:
		return callee.Name
	case *syntax.Index:
		if key, ok := callee.Key.(*syntax.String); ok {
			return key.Value
		}
	}
	return ""
}

// onlyArgument returns x of a statement such as "module.name(x)", or nil.
func onlyArgument(stat syntax.Stat, name string) syntax.Expr {
	if call := callTo(stat, name); call != nil && len(call.Args) == 1 {
		return call.Args[0]
	}
	return nil
}

func callTo(stat syntax.Stat, name string) *syntax.Call {
	if call, ok := stat.(*syntax.CallStat); ok && calleeName(call.Call) == name {
		return call.Call
	}
	return nil
}

func declaredBy(stat syntax.Stat) []*syntax.Local {
	switch stat := stat.(type) {
	case *syntax.Declare:
		return stat.Names
	case *syntax.LocalFunction:
		return []*syntax.Local{stat.Name}
	}
	return nil
}

// contains reports whether n has a node that matches, outside its functions.
func contains(n syntax.Node, matches func(syntax.Node) bool) (found bool) {
	syntax.Walk(n, func(n syntax.Node) bool {
		found = found || matches(n)
		_, isFunction := n.(*syntax.Function)
		return !found && !isFunction
	})
	return found
}
