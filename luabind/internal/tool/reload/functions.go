package reload

import (
	"fmt"
	"slices"
	"strings"

	"luanet/luabind/internal/lua/syntax"
)

// Which new function is the edit of which old one.

// A labelled node is a function, or a list literal that has functions. Its label says what it is assigned or passed to.
type labelled struct {
	node  syntax.Expr
	label string
	// call is the one that it is passed to, and guard the condition that it stands under. Either may be nil.
	call  *syntax.Call
	guard syntax.Expr
}

// functionsIn returns those that stand directly in root, or root itself.
func (s *side) functionsIn(root syntax.Node) (found []labelled) {
	labels, calls := map[syntax.Node]string{}, map[syntax.Node]*syntax.Call{}
	var clauses []syntax.Clause
	label := func(e syntax.Expr, text func() string) {
		switch e.(type) {
		case *syntax.Function, *syntax.Table, *syntax.Call, *syntax.Paren, *syntax.Binary:
			labels[e] = text()
		}
	}
	add := func(e syntax.Expr) {
		f, at := labelled{node: e, label: labels[e], call: calls[e]}, e.Where()
		for _, clause := range clauses {
			if clause.Body.Start <= at.Start && at.End <= clause.Body.End {
				f.guard = clause.Cond
			}
		}
		found = append(found, f)
	}
	syntax.Walk(root, func(n syntax.Node) bool {
		own := func() string { return labels[n] }
		switch n := n.(type) {
		case *syntax.Function:
			add(n)
			return false
		case *syntax.If:
			clauses = append(clauses, n.Clauses...)
		case *syntax.LocalFunction:
			labels[n.Function] = s.nameOf(n.Name)
		case *syntax.FunctionStat:
			labels[n.Function] = s.place(n.Target)
		case *syntax.Declare:
			for i := range min(len(n.Names), len(n.Values)) {
				label(n.Values[i], func() string { return s.nameOf(n.Names[i]) })
			}
		case *syntax.Assign:
			for i := range min(len(n.Targets), len(n.Values)) {
				label(n.Values[i], func() string {
					if contains(n.Targets[i], takesLength) {
						return s.place(n.Targets[i]) + rowOf(n.Values[i]).Name()
					}
					return s.place(n.Targets[i])
				})
			}
		case *syntax.Return:
			for _, value := range n.Values {
				label(value, func() string { return resultPlace })
			}
		case *syntax.Paren:
			label(n.Inner, own)
		case *syntax.Binary:
			label(n.Left, own)
			label(n.Right, own)
		case *syntax.Table:
			if slices.ContainsFunc(itemsOf(n), func(item source) bool { return contains(item.expr, isFunction) }) {
				labels[n] += "{}"
				add(n)
			}
			for _, field := range n.Fields {
				if field.Key == nil {
					labels[field.Value] = inList
				} else {
					label(field.Value, func() string { return strings.TrimSuffix(own(), "{}") + s.subscript(field.Key) })
				}
			}
		case *syntax.Call:
			for i, arg := range n.Args {
				label(arg, func() string { return own() + s.argumentLabel(n, i) })
				calls[arg] = n
			}
		}
		return true
	})
	return slices.DeleteFunc(found, func(f labelled) bool { return strings.HasPrefix(f.label, inList) })
}

// inList begins the label of what stands in an item. That is matched once the items are.
const inList = "\x00"

func isFunction(n syntax.Node) bool {
	_, ok := n.(*syntax.Function)
	return ok
}

// argumentLabel has the call's strings, which tell dispatch("lua", f) from dispatch("client", f).
func (s *side) argumentLabel(call *syntax.Call, position int) string {
	if position == 0 && calleeName(call) == "setmetatable" {
		return ""
	}
	words := []string{"(" + s.calleeOf(call)}
	for _, arg := range call.Args {
		if literal, ok := arg.(*syntax.Table); ok {
			if name := rowOf(literal).Name(); name != "" {
				words = append(words, name)
			}
		} else if text, ok := arg.(*syntax.String); ok {
			words = append(words, text.Value)
		}
	}
	return fmt.Sprintf("%s %d)", strings.Join(words, " "), position)
}

// matchInside pairs the functions in two nodes that are a pair.
func (p *plan) matchInside(old, node syntax.Node) {
	olds, news := map[string][]labelled{}, map[string][]labelled{}
	var order []string
	for _, f := range p.old.functionsIn(old) {
		olds[f.label] = append(olds[f.label], f)
	}
	for _, f := range p.new.functionsIn(node) {
		if news[f.label] == nil {
			order = append(order, f.label)
		}
		news[f.label] = append(news[f.label], f)
	}
	for _, label := range order {
		origins, paired := p.recognize(olds[label], news[label]), 0
		for i, from := range origins {
			if from >= 0 {
				p.pair(olds[label][from].node, news[label][i].node)
				paired++
			}
		}
		if paired == len(olds[label]) || paired == len(origins) {
			continue
		}
		for i, from := range origins {
			if function, ok := news[label][i].node.(*syntax.Function); ok && from < 0 {
				p.unmatched = append(p.unmatched, function)
			}
		}
		for _, f := range olds[label] {
			if function, ok := f.node.(*syntax.Function); ok {
				p.doubtful[p.old.functionNumber[function]] = p.successors[p.old.functionNumber[function]] == nil
			}
		}
	}
}

func (p *plan) pair(old, node syntax.Expr) {
	if before, isList := old.(*syntax.Table); isList {
		olds, news := itemsOf(before), itemsOf(node.(*syntax.Table))
		for i, from := range p.align(before, node.(*syntax.Table)).origins {
			if from >= 0 {
				p.matchInside(olds[from].expr, news[i].expr)
			}
		}
		return
	}
	was, is := old.(*syntax.Function), node.(*syntax.Function)
	number := p.old.functionNumber[was]
	p.successors[number] = p.build.functions[p.new.functionNumber[is]]
	p.editedNow[p.new.functionNumber[is]] = p.old.deep.of(was) != p.new.deep.of(is)
	if len(was.Params) != len(is.Params) || was.IsVararg != is.IsVararg || p.old.shallow.of(was.Body) != p.new.shallow.of(is.Body) ||
		!slices.EqualFunc(was.Params, is.Params, func(a, b *syntax.Local) bool { return a.Name == b.Name }) {
		p.edited = append(p.edited, [2]*syntax.Function{was, is})
	}
	p.matchInside(was.Body, is.Body)
}

// functionsPair reports whether each function in an expression is the successor of the one that stood in its place.
func (p *plan) functionsPair(old, e syntax.Expr) bool {
	return slices.EqualFunc(outerFunctions(old), outerFunctions(e), func(was, is *syntax.Function) bool {
		successor := p.successors[p.old.functionNumber[was]]
		return successor != nil && successor.number == p.new.functionNumber[is]
	})
}

func outerFunctions(e syntax.Expr) (found []*syntax.Function) {
	if e != nil {
		contains(e, func(n syntax.Node) bool {
			if function, ok := n.(*syntax.Function); ok {
				found = append(found, function)
			}
			return false
		})
	}
	return found
}
