package reload

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/syntax"
)

// Functions that have no names are told apart by their marks. A mark that one old function has and one
// new one ties the two. Two are the same only if a tie that links joins them, and no tie leads elsewhere.

type marks map[string]weight

type weight uint8

const (
	// warns is for a mark that many functions might have, such as the name of a variable.
	warns weight = iota + 1
	links
)

// linkByMarks returns the old position of each new thing, or -1.
func linkByMarks(olds, news []marks) []int {
	const none, several = -1, -2
	owners := func(all []marks) map[string]int {
		found := map[string]int{}
		for i, each := range all {
			for mark := range each {
				if _, seen := found[mark]; seen {
					found[mark] = several
				} else {
					found[mark] = i
				}
			}
		}
		return found
	}
	tie := func(partner *int, to int) {
		if *partner == none {
			*partner = to
		} else if *partner != to {
			*partner = several
		}
	}
	origins, successors, linked := slices.Repeat([]int{none}, len(news)), slices.Repeat([]int{none}, len(olds)), make([]bool, len(news))
	after := owners(news)
	for mark, old := range owners(olds) {
		if i, found := after[mark]; found && old >= 0 && i >= 0 {
			tie(&origins[i], old)
			tie(&successors[old], i)
			linked[i] = linked[i] || news[i][mark] == links
		}
	}
	for i, old := range origins {
		if old < 0 || successors[old] != i || !linked[i] {
			origins[i] = none
		}
	}
	return origins
}

// A portrait is what is known of one function.
type portrait struct {
	// shape leaves out its numbers, and setting is the call that it is passed to.
	text, shape, setting, guard fingerprint
	words                       marks
	// named is true if that call has a string, which is then part of the label.
	named bool
}

func (s *side) portray(f labelled) portrait {
	found := portrait{text: s.deep.of(f.node), shape: s.shapes.of(f.node), words: marks{}}
	if f.call != nil {
		found.setting = s.shallow.of(f.call)
		found.named = slices.ContainsFunc(f.call.Args, func(arg syntax.Expr) bool { return constantOf(arg) != nil && constantOf(arg).Type() == lua.LTString })
	}
	if f.guard != nil {
		found.guard = s.shallow.of(f.guard)
	}
	syntax.Walk(f.node, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.Name:
			found.words[s.place(n)] = max(found.words[s.place(n)], warns)
		case *syntax.String:
			found.words[strconv.Quote(n.Value)] = links
		case *syntax.Call:
			if name, ok := n.Callee.(*syntax.Name); ok {
				found.words[s.place(name)] = links
			}
		}
		return true
	})
	return found
}

func (f portrait) marks() marks {
	all := maps.Clone(f.words)
	all[fmt.Sprint("text ", f.text)], all[fmt.Sprint("shape ", f.shape)] = links, links
	if f.setting != 0 {
		all[fmt.Sprint("setting ", f.setting)] = links
	}
	if f.guard != 0 {
		all[fmt.Sprint("guard ", f.guard)] = links
	}
	return all
}

func (f portrait) shares(other portrait) (words int) {
	for word := range f.words {
		if other.words[word] != 0 {
			words++
		}
	}
	return words
}

// resembles reports whether two functions differ only in numbers, or have more than half of their words in common.
func (f portrait) resembles(other portrait) bool {
	return f.shape == other.shape || 4*f.shares(other) > len(f.words)+len(other.words)
}

// recognize returns the old position of each new function of one label, or -1 where that is not clear.
func (p *plan) recognize(olds, news []labelled) []int {
	if len(olds) == 0 {
		return slices.Repeat([]int{-1}, len(news))
	}
	if len(olds) == 1 && len(news) == 1 && (olds[0].call == nil || news[0].call == nil || p.old.shallow.of(olds[0].call) == p.new.shallow.of(news[0].call)) {
		return []int{0}
	}
	before, oldMarks := p.old.portrayAll(olds)
	after, newMarks := p.new.portrayAll(news)
	origins := linkByMarks(oldMarks, newMarks)
	taken := make([]bool, len(olds))
	for i, from := range origins {
		if from < 0 {
			continue
		}
		was, is := before[from], after[i]
		stayed := len(olds) == len(news) && from == i && was.setting == is.setting && is.setting != 0 && was.shares(is) > 0
		// With another delay and another amount, a timer may as well be another timer.
		anchored := was.setting == is.setting || was.text == is.text || is.named
		if taken[from] = stayed || anchored && was.resembles(is); !taken[from] {
			origins[i] = -1
		}
	}
	pairUnedited(before, after, origins, taken)
	if len(olds) == len(news) {
		pairLastOne(before, after, origins)
	}
	return origins
}

func (s *side) portrayAll(all []labelled) (portraits []portrait, marked []marks) {
	for i, f := range all {
		portraits = append(portraits, s.portray(f))
		marked = append(marked, portraits[i].marks())
	}
	return portraits, marked
}

// pairUnedited can do no harm, since the code stays. It prefers the same position, which keeps twins apart.
func pairUnedited(before, after []portrait, origins []int, taken []bool) {
	key := func(f portrait) [2]fingerprint { return [2]fingerprint{f.text, f.setting} }
	waiting := map[[2]fingerprint][]int{}
	for i, f := range before {
		if len(before) == len(after) && !taken[i] && origins[i] < 0 && key(f) == key(after[i]) {
			origins[i], taken[i] = i, true
		} else if !taken[i] {
			waiting[key(f)] = append(waiting[key(f)], i)
		}
	}
	for i, f := range after {
		if same := waiting[key(f)]; origins[i] < 0 && len(same) > 0 {
			origins[i], waiting[key(f)] = same[0], same[1:]
		}
	}
}

// pairLastOne is for when all the others stand where they did, and this one differs only in numbers.
func pairLastOne(before, after []portrait, origins []int) {
	last := slices.Index(origins, -1)
	for i, from := range origins {
		if from != i && i != last {
			return
		}
	}
	if last >= 0 && before[last].shape == after[last].shape && before[last].setting == after[last].setting {
		origins[last] = last
	}
}
