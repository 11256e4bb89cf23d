package reload

import (
	"strings"

	"luanet/luabind/internal/lua/syntax"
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
