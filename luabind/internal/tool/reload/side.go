package reload

import (
	"cmp"
	"fmt"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/syntax"
)

// A side is the old or the new outline in one comparison. What is the same thing on both sides has the same name.
type side struct {
	*outline
	names map[*syntax.Local]string
	// shallow leaves out the bodies of functions, and deep does not.
	shallow, deep *printer
	// shapes is deep, less the values of numbers.
	shapes  *printer
	methods map[string][]lua.LValue // by the place of their table
	// places has the bindings of each variable, global and field, in order.
	places  map[string][]*binding
	placeOf map[*binding]string
}

const resultPlace = "return"

func newSide(o *outline) *side {
	s := &side{outline: o, names: map[*syntax.Local]string{}}
	count := map[string]int{}
	for _, local := range o.variables {
		s.names[local] = fmt.Sprintf("%s#%d", local.Name, count[local.Name])
		count[local.Name]++
	}
	s.shallow, s.deep = newPrinter(s.nameOf, true), newPrinter(s.nameOf, false)
	s.shapes = newPrinter(s.nameOf, false)
	s.shapes.skipsNumbers = true
	return s
}

func (s *side) nameOf(local *syntax.Local) string {
	if name, isTop := s.names[local]; isTop {
		return name
	}
	return local.Name
}

// place names what an expression refers to.
func (s *side) place(e syntax.Expr) string {
	switch e := e.(type) {
	case *syntax.Name:
		if e.Local != nil {
			return s.nameOf(e.Local)
		}
		return "_ENV." + e.Name
	case *syntax.Index:
		return s.place(e.Object) + s.subscript(e.Key)
	}
	return fmt.Sprintf("(%x)", s.shallow.of(e))
}

func (s *side) calleeOf(call *syntax.Call) string {
	if call.Method != nil {
		return s.place(call.Callee) + ":" + call.Method.Value
	}
	return s.place(call.Callee)
}

func (s *side) subscript(key syntax.Expr) string {
	switch key := key.(type) {
	case *syntax.String:
		return "." + strings.ReplaceAll(key.Value, ".", "..")
	case *syntax.Integer:
		return fmt.Sprintf("[%d]", key.Value)
	}
	return fmt.Sprintf("[(%x)]", s.shallow.of(key))
}

// findPlaces follows matchVariables, which settles the names.
func (s *side) findPlaces() {
	s.places, s.placeOf = map[string][]*binding{}, map[*binding]string{}
	for _, b := range s.bindings {
		place := resultPlace
		if b.variable != nil {
			place = s.nameOf(b.variable)
		} else if b.target != nil {
			place = s.place(b.target)
		}
		// Each "list[#list + 1] = item" has a place of its own.
		if b.target != nil && contains(b.target, takesLength) {
			for place += cmp.Or(rowOf(b.value.expr).Name(), fmt.Sprint(s.shallow.of(b.value.expr))); s.places[place] != nil; {
				place += "'"
			}
		}
		s.places[place], s.placeOf[b] = append(s.places[place], b), place
	}
}

func takesLength(n syntax.Node) bool {
	unary, ok := n.(*syntax.Unary)
	return ok && unary.Op == syntax.Length
}

// lastValue returns what this side last gives a target of the other, be it by a statement or as a
// field of a table literal. owned is true if the target's table is such a literal, even one without that field.
func (s *side) lastValue(target syntax.Expr, other *side) (value source, found, owned bool) {
	if bindings := s.places[other.place(target)]; bindings != nil {
		return bindings[len(bindings)-1].value, true, true
	}
	index, isField := target.(*syntax.Index)
	if !isField {
		return source{}, false, true
	}
	parent, _, _ := s.lastValue(index.Object, other)
	literal, _ := tableOf(parent.expr)
	if literal == nil {
		return source{}, false, false
	}
	wanted := other.subscript(index.Key)
	for _, field := range literal.Fields {
		if field.Key != nil && s.subscript(field.Key) == wanted {
			value, found = source{expr: field.Value}, true
		}
	}
	return value, found, true
}

// excerpt is the start of a node's text, for the log.
func (s *side) excerpt(n syntax.Node) string {
	const longest = 60
	text := s.chunk.Text(n)
	line, _, cut := strings.Cut(text[:min(len(text), longest)], "\n")
	if line = strings.ToValidUTF8(strings.TrimSpace(line), ""); cut || len(text) > longest {
		line += " ..."
	}
	return line
}
