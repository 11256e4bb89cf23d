package vm

import (
	"maps"
	"slices"
	"strings"
	"sync"

	lua "github.com/yuin/gopher-lua"
)

type goFunction struct {
	lua.LFunction
	name   string
	hidden bool // left out of levels and tracebacks
	flat   bool
	leaf   Leaf
}

// A Leaf does the usual case of a small function without a frame. It returns the one result, or Nothing,
// or Go's nil to have the function called after all. It may not push, raise, poll or run Lua code.
type Leaf func(L *lua.LState, args []lua.LValue) lua.LValue

// Nothing is what a Leaf returns for no result.
var Nothing lua.LValue = nothing{}

type nothing struct{ *lua.LNilType }

// Function wraps fn as a Lua value that every service may share.
func Function(name string, fn lua.LGFunction) *lua.LFunction {
	return &(&goFunction{LFunction: lua.LFunction{IsG: true, GFunction: fn}, name: name}).LFunction
}

// Closure wraps an fn that captures Lua values. Naming them in held keeps them from the sweep.
func Closure(name string, fn lua.LGFunction, held ...lua.LValue) *lua.LFunction {
	closure := Function(name, fn)
	for _, value := range held {
		closure.Upvalues = append(closure.Upvalues, NewUpvalue(value))
	}
	return closure
}

// Operator wraps an fn that stands between the host and Lua code. It does not count as a stack level.
func Operator(name string, fn lua.LGFunction) *lua.LFunction {
	operator := Function(name, fn)
	goFunctionOf(operator).hidden = true
	return operator
}

// Flat marks a Go function that neither calls Lua code nor waits, other than by CallThen and
// SuspendThen or after NeedCarrier. That goes for what it leaves in its frame too. switch.go says why.
func Flat(fn *lua.LFunction) *lua.LFunction {
	goFunctionOf(fn).flat = true
	return fn
}

// FunctionName returns the name that a Go function was given, or "".
func FunctionName(fn *lua.LFunction) string {
	if fn.IsG {
		return goFunctionOf(fn).name
	}
	return ""
}

// NewUpvalue returns a closed upvalue that holds value.
func NewUpvalue(value lua.LValue) *lua.Upvalue {
	cell := &lua.Upvalue{}
	cell.SetValue(value)
	return cell
}

// Functions lists a module's Go functions by name.
type Functions map[string]lua.LGFunction

// A Library is the pattern of a module's table, from which each service gets a copy.
type Library struct {
	Name      string // prefixes the functions' names in tracebacks
	Functions Functions
	// Leaves are for some of the functions.
	Leaves map[string]Leaf
	// Flat names those that are, separated by spaces.
	Flat      string
	Constants map[string]lua.LValue // never tables

	once    sync.Once
	pattern *table
}

// New returns a table of the library, which shares its map with all others until it is written to.
func (l *Library) New() *lua.LTable {
	l.once.Do(func() {
		fields := make(map[string]lua.LValue, len(l.Functions)+len(l.Constants))
		maps.Copy(fields, l.Constants)
		prefix := l.Name
		if prefix != "" {
			prefix += "."
		}
		for name, fn := range l.Functions {
			wrapped := Function(prefix+name, fn)
			goFunctionOf(wrapped).leaf, fields[name] = l.Leaves[name], wrapped
		}
		for name := range strings.FieldsSeq(l.Flat) {
			Flat(fields[name].(*lua.LFunction))
		}
		l.pattern = NewShape(slices.Sorted(maps.Keys(fields))...).pattern
		for name, value := range fields {
			l.pattern.setString(name, nil, value)
		}
		l.pattern.flags |= borrowed
	})
	return new(*l.pattern).lua()
}

// A Class describes a kind of userdata. Each service gets its own metatable.
type Class struct {
	Name        string
	Methods     Functions // become __index, unless Metamethods has one
	Metamethods Functions // __gc also runs when the service ends

	once          sync.Once
	methods, meta *Library
}

// Metatable returns the class's metatable in L's runtime.
func (c *Class) Metatable(L *lua.LState) *lua.LTable { return c.MetatableIn(RuntimeOf(L)) }

// MetatableIn is Metatable for code that runs outside any thread.
func (c *Class) MetatableIn(rt *Runtime) *lua.LTable {
	if mt, ok := rt.local(c).(*lua.LTable); ok {
		return mt
	}
	c.once.Do(func() {
		c.methods = &Library{Functions: c.Methods}
		c.meta = &Library{Functions: c.Metamethods, Constants: map[string]lua.LValue{"__name": lua.LString(c.Name)}}
	})
	mt := c.meta.New()
	if c.Metamethods["__index"] == nil {
		SetString(mt, "__index", c.methods.New())
	}
	rt.locals = append(rt.locals, local{c, mt})
	return mt
}

// New wraps value as userdata of the class.
func (c *Class) New(L *lua.LState, value any) *lua.LUserData {
	object := &lua.LUserData{Value: value, Metatable: c.Metatable(L)}
	if c.Metamethods["__gc"] != nil {
		rt := RuntimeOf(L)
		rt.Finalizable = append(rt.Finalizable, object)
	}
	return object
}
