package sweep

import (
	"slices"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
)

// The stages of a cycle are in Lua's order: an object that is
// to be finalized leaves weak values first, and weak keys only later.
const (
	finding = iota
	resurrecting
	unmarking
	ended
)

// smallTable is the most keys that a slice lays out anew to be rid of dead ones. A larger table drops them when it grows.
const smallTable = 4096

// A cycle is a walk that acts on what it finds.
type cycle struct {
	*walk
	stage int
	// sifted of the runtime's finalizable objects have been looked at, and suspects were unmarked then.
	sifted   int
	suspects []int
	listed   addressSet
	doomed   []lua.LValue // oldest first
	untidy   map[*lua.LTable]bool
	unmarked int
	freed    bool
}

func newCycle(rt *vm.Runtime) *cycle {
	return &cycle{walk: newWalk(rt), listed: addressSet{}, untidy: map[*lua.LTable]bool{}}
}

// slice makes c a sliced cycle, or returns false if too many are under way.
func (c *cycle) slice() bool {
	if c.sliced = c.rt.BeginMarking(c.written); c.sliced {
		for _, thread := range c.rt.Threads() {
			thread.Quiet = thread.Status() != vm.Running
		}
	}
	return c.sliced
}

func (c *cycle) written(v lua.LValue) {
	if c.stage < unmarking && c.isDead(v) {
		c.mark(v)
	}
}

// advance works until the walk's steps reach limit, or the cycle has ended.
func (c *cycle) advance(limit int) {
	if c.stage < unmarking && c.settle(limit) {
		if c.stage == finding && c.clearValues(limit) && c.sift(limit) {
			c.doom()
		}
		if c.stage == resurrecting && c.drain(limit) && c.clearValues(limit) && c.clearKeys(limit) {
			c.finish()
		}
	}
	for ; c.stage == unmarking && c.steps < limit; c.steps += 2 {
		if !c.sliced || c.unmarked == c.objects.length {
			c.stage = ended
		} else if t, ok := c.objects.at(c.unmarked).(*lua.LTable); ok {
			vm.Unmark(t)
		}
		c.unmarked++
	}
}

// settle reports whether all that is reachable now is marked. That holds until the program next runs.
func (c *cycle) settle(limit int) bool {
	if !c.drain(limit) {
		return false
	}
	// Reading these again is not held against the slice, or one with many could never settle.
	steps, bytes := c.steps, c.bytes
	if c.markRoots(); steps == 0 {
		return c.drain(limit)
	}
	for _, thread := range c.rt.Threads() {
		if !thread.Quiet && c.isDead(thread) {
			thread.OpenUpvalues(c.visit)
		} else if !thread.Quiet {
			c.again(thread)
		}
	}
	for _, userdata := range c.referrers {
		c.markReferences(userdata)
	}
	c.steps, c.bytes = steps, bytes
	return c.drain(limit)
}

// clear removes the entries of a list that are still dead, as far as the steps allow.
func (c *cycle) clear(list *[]entry, limit int, isDead func(entry) bool) bool {
	for ; len(*list) > 0 && c.steps < limit; c.steps += 2 * stepsPerObject {
		e := (*list)[len(*list)-1]
		if *list = (*list)[:len(*list)-1]; isDead(e) && (e.value == lua.LNil || vm.Get(e.table, e.key) == e.value || c.isDead(e.key)) {
			vm.Erase(e.table, e.key)
			c.freed = c.freed || e.value != lua.LNil
			if c.isDeadKey(e.key) {
				c.untidy[e.table] = true
			}
		}
	}
	return len(*list) == 0
}

func (c *cycle) clearValues(limit int) bool {
	return c.clear(&c.weakValues, limit, func(e entry) bool { return c.isDead(e.value) })
}

func (c *cycle) clearKeys(limit int) bool {
	return c.clear(&c.weakKeys, limit, func(e entry) bool { return c.isDeadKey(e.key) })
}

// sift notes the finalizable objects that may be dead, and strikes out any that is listed twice.
func (c *cycle) sift(limit int) bool {
	list := c.rt.Finalizable
	for ; c.sifted < len(list) && c.steps < limit; c.sifted++ {
		c.steps += stepsPerObject
		if object := list[c.sifted]; object == nil || !c.listed.add(object) {
			list[c.sifted] = nil
		} else if c.isDead(object) {
			c.suspects = append(c.suspects, c.sifted)
		}
	}
	return c.sifted == len(list)
}

func (c *cycle) doom() {
	list := c.rt.Finalizable
	for _, at := range c.suspects {
		if c.isDead(list[at]) {
			c.doomed, list[at] = append(c.doomed, list[at]), nil
		}
	}
	c.rt.Finalizable = slices.DeleteFunc(list, func(object lua.LValue) bool { return object == nil })
	for _, object := range c.doomed {
		c.mark(object)
	}
	c.stage, c.freed = resurrecting, c.freed || len(c.doomed) > 0
}

// finish runs no __close of a coroutine that it ends, as Lua does not for one that it collects.
func (c *cycle) finish() {
	for _, thread := range c.rt.Threads() {
		if c.isDead(thread) {
			thread.Discard()
			c.freed = true
		}
	}
	for _, holder := range c.weakHolders {
		holder.DropDead(c.isDead)
	}
	for t := range c.untidy {
		if !c.sliced || len(vm.StorageOf(t).Keys) <= smallTable {
			vm.DropRemoved(t, c.isDeadKey)
		}
	}
	c.rt.DropCaches()
	c.stage = unmarking
}
