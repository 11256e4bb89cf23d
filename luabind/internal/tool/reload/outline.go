package reload

import (
	"cmp"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/syntax"
	"luanet/luabind/internal/lua/vm"
)

// An outline is the top level of a file. The same source always gives the same
// numbers, so a version keeps only its source, and is outlined again when it is replaced.
type outline struct {
	chunk *syntax.Chunk
	// statements has those of do blocks in place of the blocks.
	statements []syntax.Stat
	bindings   []*binding
	effects    []syntax.Stat // the statements that bind nothing
	migrations []*syntax.Call

	// endsFile names the statement that a whole service or module has near its end, if this one does.
	endsFile string

	variables      []*syntax.Local
	variableNumber map[*syntax.Local]int
	functionNumber map[*syntax.Function]int
	// records numbers the expressions whose first values an instance keeps, to tell later whether the program changed them.
	records     map[syntax.Expr]int
	recordCount int
	// built has the records of what a call may have built, and result is that of the returned value, or -1.
	built  map[int]bool
	result int
	// requires has the modules that the file names anywhere.
	requires []string
	// startLocals are declared in the function given to skynet.start, so each exists once.
	startLocals map[*syntax.Local]bool
}

// A binding gives a value to a variable, to a target, or with neither to the caller of the chunk.
type binding struct {
	stat     syntax.Stat
	variable *syntax.Local
	target   syntax.Expr // a global or a field
	value    source
}

// A source is one of an expression's values. Without an expression it is nil.
type source struct {
	expr syntax.Expr
	pick int
}

func newOutline(text, path string) (*outline, error) {
	chunk, err := syntax.Parse(text, "@"+path)
	if err != nil {
		return nil, err
	}
	o := &outline{
		chunk: chunk, variableNumber: map[*syntax.Local]int{}, functionNumber: map[*syntax.Function]int{},
		records: map[syntax.Expr]int{}, startLocals: map[*syntax.Local]bool{}, built: map[int]bool{}, result: -1,
	}
	syntax.Walk(chunk.Main, func(n syntax.Node) bool {
		if function, ok := n.(*syntax.Function); ok {
			o.functionNumber[function] = len(o.functionNumber)
		} else if call, ok := n.(*syntax.Call); ok && calleeName(call) == "require" && len(call.Args) == 1 {
			if name, ok := call.Args[0].(*syntax.String); ok {
				o.requires = append(o.requires, strings.Clone(name.Value))
			}
		}
		return true
	})
	o.addBlock(chunk.Main.Body)
	return o, nil
}

func (o *outline) addBlock(block *syntax.Block) {
	for _, stat := range block.Stats {
		if inner, ok := stat.(*syntax.Do); ok {
			o.addBlock(inner.Body)
		} else {
			o.statements = append(o.statements, stat)
			o.addStatement(stat)
		}
	}
}

func (o *outline) addStatement(stat syntax.Stat) {
	switch stat := stat.(type) {
	case *syntax.Declare:
		for i, value := range o.spread(stat.Values, len(stat.Names)) {
			o.declare(stat, stat.Names[i], value)
		}
	case *syntax.LocalFunction:
		o.declare(stat, stat.Name, source{expr: stat.Function})
	case *syntax.FunctionStat:
		o.assign(stat, stat.Target, source{expr: stat.Function})
	case *syntax.Assign:
		for i, value := range o.spread(stat.Values, len(stat.Targets)) {
			o.assign(stat, stat.Targets[i], value)
		}
	case *syntax.Return:
		o.endsFile = "its return"
		value := o.spread(stat.Values, 1)[0]
		o.bindings, o.result = append(o.bindings, &binding{stat: stat, value: value}), o.recordOf(value)
	default:
		if call := callTo(stat, "on_reload"); call != nil && len(call.Args) > 0 {
			o.migrations = append(o.migrations, call)
			return
		}
		o.effects = append(o.effects, stat)
		if onlyArgument(stat, "start") != nil {
			o.endsFile = "its skynet.start"
		}
		if start, ok := onlyArgument(stat, "start").(*syntax.Function); ok {
			for _, inner := range start.Body.Stats {
				for _, local := range declaredBy(inner) {
					o.startLocals[local] = true
				}
			}
		}
	}
}

func (o *outline) declare(stat syntax.Stat, local *syntax.Local, value source) {
	local.Captured = true // by the instance
	o.variableNumber[local] = len(o.variables)
	o.variables = append(o.variables, local)
	o.bindings = append(o.bindings, &binding{stat: stat, variable: local, value: value})
}

func (o *outline) assign(stat syntax.Stat, target syntax.Expr, value source) {
	if name, ok := target.(*syntax.Name); ok && name.Local != nil && name.Local != o.chunk.Env {
		o.bindings = append(o.bindings, &binding{stat: stat, variable: name.Local, value: value})
		return
	}
	root, keys := splitPath(target)
	if _, named := root.(*syntax.Name); !named {
		o.record(root, 1)
	}
	for _, key := range keys {
		o.record(key, 1)
	}
	o.bindings = append(o.bindings, &binding{stat: stat, target: target, value: value})
}

// spread deals a list of expressions out to so many places.
func (o *outline) spread(values []syntax.Expr, places int) []source {
	sources := make([]source, places)
	for i := range min(len(values), places) {
		width := 1
		if i == len(values)-1 && isOpen(values[i]) {
			width = places - i
		}
		o.record(values[i], width)
		for pick := range width {
			sources[i+pick] = source{values[i], pick}
		}
	}
	return sources
}

func (o *outline) record(e syntax.Expr, width int) {
	if _, isFunction := e.(*syntax.Function); isFunction || constantOf(e) != nil {
		return
	}
	literal, metatable := tableOf(e)
	if literal != nil && width == 1 {
		e = literal
	}
	o.records[e] = o.recordCount
	if literal == nil && contains(e, mayBuild) {
		for pick := range width {
			o.built[o.recordCount+pick] = true
		}
	}
	o.recordCount += width
	if wrapped := wrappedBy(e); wrapped != nil {
		o.record(wrapped, 1)
	} else if e == syntax.Expr(literal) {
		for _, field := range literal.Fields {
			o.record(field.Key, 1)
			o.record(field.Value, 1)
		}
		o.record(metatable, 1)
	}
}

// recordOf returns the number under which an instance keeps a value, or -1.
func (o *outline) recordOf(value source) int {
	number, recorded := o.records[value.expr]
	if literal, _ := tableOf(value.expr); !recorded && literal != nil {
		number, recorded = o.records[literal]
	}
	if !recorded {
		return -1
	}
	return number + value.pick
}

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
