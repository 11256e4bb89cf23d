// Package skiplist is skiplist.c, the ranked list under lua-zset's zset.lua. It keeps the name, but is a tree.
package skiplist

import (
	"fmt"
	"math"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
)

const (
	className = "skiplist"
	nodeBytes = 64
	// maxEntries is far beyond any leaderboard, and keeps a node's size within its field.
	maxEntries = 100_000_000
)

type list struct {
	root  *node
	bytes int
}

func (l *list) HeldBytes() int { return l.bytes }

var class = vm.Class{Name: className, Methods: vm.Functions{
	"insert": insert, "delete": deleteEntry, "delete_by_score": deleteByScore, "delete_by_rank": deleteByRank,
	"get_count": getCount, "get_rank": getRank, "get_rank_range": getRankRange, "get_score_range": getScoreRange,
	"get_member_by_rank": getMemberByRank, "dump": dump,
}}

var constructor = vm.Function(className, func(L *lua.LState) int { return vm.Return(L, class.New(L, &list{})) })

// Open pushes the module, which is the function that makes a list.
func Open(L *lua.LState) int { return vm.Return(L, constructor) }

func checkList(L *lua.LState) *list { return vm.CheckObject[*list](L, 1, className) }

func checkScore(L *lua.LState, n int) float64 {
	score := vm.CheckFloat(L, n)
	if math.IsNaN(score) {
		vm.ArgError(L, n, "the score is NaN, which has no rank")
	}
	return score
}

// checkEntry reads a score, a member and an optional time.
func checkEntry(L *lua.LState) entry {
	score := checkScore(L, 2)
	member, ok := vm.Arg(L, 3).(lua.LString)
	if !ok {
		vm.TypeError(L, 3, "string")
	}
	time, _ := vm.ToFloat(vm.Arg(L, 4))
	if math.IsNaN(time) {
		vm.ArgError(L, 4, "the time is NaN, which has no rank")
	}
	return entry{score, time, string(member)}
}

func insert(L *lua.LState) int {
	l, e := checkList(L), checkEntry(L)
	if l.root.count() == maxEntries {
		vm.Raise(L, "the skiplist is full: it has %d entries", maxEntries)
	}
	l.root, l.bytes = l.root.insert(newNode(e)), l.bytes+nodeBytes+len(e.member)
	vm.Charge(L, nodeBytes+len(e.member))
	return 0
}

func (l *list) remove(place int) (member string) {
	var removed *node
	l.root, removed = l.root.remove(place)
	l.bytes -= nodeBytes + len(removed.member)
	return removed.member
}

func deleteEntry(L *lua.LState) int {
	l, wanted := checkList(L), checkEntry(L)
	e, place := l.root.search(func(e *entry) bool { return e.compare(&wanted) < 0 })
	found := e != nil && e.score == wanted.score && e.member == wanted.member
	if found {
		l.remove(place)
	}
	return vm.Return(L, lua.LBool(found))
}

// scorePlaces returns the places of the scores between a and b, which are both included.
func (l *list) scorePlaces(a, b float64) (first, end int) {
	low, high := min(a, b), max(a, b)
	_, first = l.root.search(func(e *entry) bool { return e.score < low })
	_, end = l.root.search(func(e *entry) bool { return e.score <= high })
	return first, end
}

// removeAll tells the function in argument 4 of each member as it goes. That function may change the list.
func (l *list) removeAll(L *lua.LState, first, end int) int {
	report, doomed := vm.CheckFunction(L, 4), []entry(nil)
	l.root.each(first, end, func(e *entry) { doomed = append(doomed, *e) })
	removed := int64(0)
	for i := range doomed {
		if e, place := l.root.search(func(e *entry) bool { return e.compare(&doomed[i]) < 0 }); e != nil && *e == doomed[i] {
			removed++
			vm.Apply(L, report, lua.LString(l.remove(place)))
		}
	}
	return vm.PushInteger(L, removed)
}

func deleteByScore(L *lua.LState) int {
	l := checkList(L)
	first, end := l.scorePlaces(checkScore(L, 2), checkScore(L, 3))
	return l.removeAll(L, first, end)
}

func deleteByRank(L *lua.LState) int {
	// The ranks are unsigned, so -1 is beyond the last.
	rank := func(n int) int { return int(min(uint64(vm.CheckInteger(L, n)), maxEntries+1)) }
	l, a, b := checkList(L), rank(2), rank(3)
	return l.removeAll(L, min(a, b)-1, max(a, b))
}

func getCount(L *lua.LState) int { return vm.PushInteger(L, int64(checkList(L).root.count())) }

func getRank(L *lua.LState) int {
	l, wanted := checkList(L), checkEntry(L)
	var last *entry
	_, rank := l.root.search(func(e *entry) bool {
		reached := e.compare(&wanted) <= 0
		if reached {
			last = e
		}
		return reached
	})
	if last == nil || last.member != wanted.member {
		return 0
	}
	return vm.PushInteger(L, int64(rank))
}

func (l *list) pushMembers(L *lua.LState, first, end int, backward bool) int {
	members := make([]lua.LValue, 0, end-first)
	l.root.each(first, end, func(e *entry) { members = append(members, lua.LString(e.member)) })
	if backward {
		slices.Reverse(members)
	}
	vm.Charge(L, 32*len(members))
	return vm.Return(L, vm.NewList(members))
}

func getRankRange(L *lua.LState) int {
	l, from, to := checkList(L), vm.CheckInteger(L, 2), vm.CheckInteger(L, 3)
	count := int64(l.root.count())
	if from < 1 || from > count || to < 0 {
		return vm.Return(L, vm.NewTable(0, 0))
	}
	to = min(max(to, 1), count)
	return l.pushMembers(L, int(min(from, to))-1, int(max(from, to)), from > to)
}

func getScoreRange(L *lua.LState) int {
	l, from, to := checkList(L), checkScore(L, 2), checkScore(L, 3)
	first, end := l.scorePlaces(from, to)
	return l.pushMembers(L, first, end, from > to)
}

func getMemberByRank(L *lua.LState) (results int) {
	l, rank := checkList(L), int(min(max(vm.CheckInteger(L, 2), 0), maxEntries+1))
	l.root.each(rank-1, rank, func(e *entry) { results = vm.Return(L, lua.LString(e.member)) })
	return results
}

func dump(L *lua.LState) int {
	root, lines := checkList(L).root, []string(nil)
	root.each(0, root.count(), func(e *entry) {
		lines = append(lines, fmt.Sprintf("node %d: score:%f, member:%s ts:%f", len(lines)+1, e.score, e.member, e.time))
	})
	if lines != nil {
		vm.Apply(L, vm.GetString(vm.RuntimeOf(L).Globals, "print"), lua.LString(strings.Join(lines, "\n")))
	}
	return 0
}
