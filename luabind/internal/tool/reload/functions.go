package reload

import (
	"fmt"
	"slices"
	"strings"

	"luanet/luabind/internal/lua/syntax"
)

// maxGuessed bounds the functions of one label that are compared each with each. More are paired in order.
const maxGuessed = 64

// A labelled function is one that stands directly in another. Its label says what it is assigned or passed to.
type labelled struct {
	node  *syntax.Function
	label string
}

func (s *side) functionsIn(parent *syntax.Function) (found []labelled) {
	labels := map[syntax.Node]string{}
	label := func(e syntax.Expr, text func() string) {
		switch e.(type) {
		case *syntax.Function, *syntax.Table, *syntax.Call, *syntax.Paren, *syntax.Binary:
			labels[e] = text()
		}
	}
	syntax.Walk(parent.Body, func(n syntax.Node) bool {
		own := func() string { return labels[n] }
		switch n := n.(type) {
		case *syntax.Function:
			found = append(found, labelled{n, own()})
			return false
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
				label(n.Values[i], func() string { return s.place(n.Targets[i]) })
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
			for _, field := range n.Fields {
				label(field.Value, func() string { return own() + s.subscript(field.Key) })
			}
		case *syntax.Call:
			for i, arg := range n.Args {
				label(arg, func() string { return own() + s.argumentLabel(n, i) })
			}
		}
		return true
	})
	return found
}

// argumentLabel has the call's strings, which tell dispatch("lua", f) from dispatch("client", f).
func (s *side) argumentLabel(call *syntax.Call, position int) string {
	if position == 0 && calleeName(call) == "setmetatable" {
		return ""
	}
	words := []string{"(" + s.place(call.Callee)}
	if call.Method != nil {
		words = append(words, call.Method.Value)
	}
	for _, arg := range call.Args {
		if literal, ok := arg.(*syntax.Table); ok {
			if at := slices.IndexFunc(literal.Fields, isNameField); at >= 0 {
				arg = literal.Fields[at].Value
			}
		}
		if text, ok := arg.(*syntax.String); ok {
			words = append(words, text.Value)
		}
	}
	return fmt.Sprintf("%s %d)", strings.Join(words, " "), position)
}

func isNameField(field syntax.Field) bool {
	key, ok := field.Key.(*syntax.String)
	return ok && key.Value == "name"
}

// matchFunctions pairs the functions inside two that are a pair.
func (p *plan) matchFunctions(oldParent, newParent *syntax.Function) {
	olds, news := map[string][]*syntax.Function{}, map[string][]*syntax.Function{}
	var order []string
	for _, f := range p.old.functionsIn(oldParent) {
		olds[f.label] = append(olds[f.label], f.node)
	}
	for _, f := range p.new.functionsIn(newParent) {
		if news[f.label] == nil {
			order = append(order, f.label)
		}
		news[f.label] = append(news[f.label], f.node)
	}
	for _, label := range order {
		p.pairAll(olds[label], news[label])
	}
}

// pairAll pairs what is unedited, then what is most alike, and in a tie keeps the order.
func (p *plan) pairAll(olds, news []*syntax.Function) {
	unedited := map[fingerprint][]*syntax.Function{}
	for _, old := range olds {
		unedited[p.old.deep.of(old)] = append(unedited[p.old.deep.of(old)], old)
	}
	news = slices.DeleteFunc(news, func(node *syntax.Function) bool {
		print := p.new.deep.of(node)
		same := unedited[print]
		if len(same) > 0 {
			p.pair(same[0], node)
			unedited[print] = same[1:]
		}
		return len(same) > 0
	})
	olds = slices.DeleteFunc(olds, func(old *syntax.Function) bool { return p.successors[p.old.functionNumber[old]] != nil })
	for len(olds) > 0 && len(news) > 0 {
		bestOld, bestNew, best := 0, 0, 0
		if several := len(olds)+len(news) > 2; several && len(olds)+len(news) <= maxGuessed {
			for i, old := range olds {
				for j, node := range news {
					if score := p.likeness(old, node); score > best {
						bestOld, bestNew, best = i, j, score
					}
				}
			}
		}
		p.pair(olds[bestOld], news[bestNew])
		olds, news = slices.Delete(olds, bestOld, bestOld+1), slices.Delete(news, bestNew, bestNew+1)
	}
}

// likeness is the share of names and strings that two functions have in common, in thousandths.
func (p *plan) likeness(old, node *syntax.Function) int {
	before, after := p.old.wordsOf(old), p.new.wordsOf(node)
	common := 0
	for word := range before {
		if after[word] {
			common++
		}
	}
	return 2000 * common / max(len(before)+len(after), 1)
}

func (s *side) wordsOf(node *syntax.Function) map[string]bool {
	words := map[string]bool{}
	syntax.Walk(node, func(n syntax.Node) bool {
		switch n.(type) {
		case *syntax.Name, *syntax.String:
			words[s.deep.detail(n)] = true
		}
		return true
	})
	return words
}

func (p *plan) pair(old, node *syntax.Function) {
	number := p.old.functionNumber[old]
	p.successors[number] = p.build.functions[p.new.functionNumber[node]]
	p.unedited[number] = p.old.deep.of(old) == p.new.deep.of(node)
	if len(old.Params) != len(node.Params) || p.old.shallow.of(old.Body) != p.new.shallow.of(node.Body) {
		p.edited = append(p.edited, [2]*syntax.Function{old, node})
	}
	p.matchFunctions(old, node)
}
