package gopher

import (
	"hash/maphash"
	"maps"
	"math"
	"slices"
	"weak"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
)

// Whenever control crosses, the changes to either side of a twin are carried to the other. That is done for the
// tables that cross, and for those that a module may have kept. Only Go's collector can tell which those are,
// so they are taken to be the latest few, and any that has outlived a collection.

const (
	latestTwins = 16
	// fewEntries bounds what is brought in step around a callback, beyond its own
	// arguments, or a function that calls back for each item would take quadratic time.
	fewEntries = 512
	twinBytes  = 400
)

// A twin is a table of the service and its copy in the stock state.
type twin struct {
	ours   *lua.LTable
	theirs weak.Pointer[lua.LTable]
	// agreed is what both held when they were last in step, as our values.
	agreed    map[lua.LValue]lua.LValue
	metatable lua.LValue
	print     uint64 // the fingerprint then
	// crossing is the last that it was part of, and collections how many it has outlived.
	crossing, collections int
}

type twins struct {
	byOurs   map[*lua.LTable]*twin
	byTheirs map[weak.Pointer[lua.LTable]]*twin
	kept     map[*twin]bool
	latest   []*twin
	// window has the twins of this crossing, and alive their tables, from pending on yet to be brought in step.
	window  []*twin
	alive   []*lua.LTable
	pending int

	crossing int
	canary   weak.Pointer[*int] // dies at the next collection
}

func newTwins() twins {
	return twins{byOurs: map[*lua.LTable]*twin{}, byTheirs: map[weak.Pointer[lua.LTable]]*twin{}, kept: map[*twin]bool{}}
}

func (b *bridge) pair(ours, theirs *lua.LTable) *twin {
	t := &twin{ours: ours, theirs: weak.Make(theirs), agreed: map[lua.LValue]lua.LValue{}, metatable: lua.LNil}
	b.byOurs[ours], b.byTheirs[t.theirs] = t, t
	b.latest = append(b.latest[max(len(b.latest)-latestTwins+1, 0):], t)
	vm.Charge(b.L, twinBytes)
	return t
}

func (b *bridge) twinOfOurs(ours *lua.LTable) *lua.LTable {
	if t := b.byOurs[ours]; t != nil {
		if theirs := b.include(t); theirs != nil {
			return theirs
		}
	}
	theirs := b.stock.CreateTable(len(vm.Array(ours)), 0)
	b.include(b.pair(ours, theirs))
	return theirs
}

func (b *bridge) twinOfTheirs(theirs *lua.LTable) *lua.LTable {
	t := b.byTheirs[weak.Make(theirs)]
	if t == nil {
		t = b.pair(vm.NewTable(0, 0), theirs)
	}
	b.include(t)
	return t.ours
}

// include has the next settle bring t in step. It returns their table, or nil if that is garbage.
func (b *bridge) include(t *twin) *lua.LTable {
	theirs := t.theirs.Value()
	if theirs != nil && t.crossing != b.crossing {
		t.crossing, b.window, b.alive = b.crossing, append(b.window, t), append(b.alive, theirs)
	}
	return theirs
}

func (b *bridge) held() []*twin { return slices.AppendSeq(slices.Clone(b.latest), maps.Keys(b.kept)) }

func (b *bridge) beginCrossing(given ...*twin) { b.begin(given, b.held()) }

func (b *bridge) beginCallBack(given ...*twin) {
	entries := 0
	b.begin(given, slices.DeleteFunc(b.held(), func(t *twin) bool {
		entries += len(t.agreed) + 1
		return entries > fewEntries
	}))
}

// begin starts a crossing, with those of the twins that have changed.
func (b *bridge) begin(given, held []*twin) {
	b.crossing++
	b.window, b.alive, b.pending = nil, nil, 0
	if b.canary.Value() == nil {
		b.afterCollection()
	}
	for _, t := range append(held, given...) {
		if theirs := t.theirs.Value(); theirs != nil && b.fingerprint(t.ours, theirs) != t.print {
			b.include(t)
		}
	}
}

var printSeed = maphash.MakeSeed()

// fingerprint is far quicker than bringing a twin in step, and holds on to nothing.
func (b *bridge) fingerprint(ours, theirs *lua.LTable) (sum uint64) {
	side := 0
	add := func(key, value lua.LValue) {
		sum += maphash.Comparable(printSeed, struct {
			side       int
			key, value lua.LValue
		}{side, key, value})
	}
	add(ours.Metatable, theirs.Metatable)
	vm.ForEach(vm.Shown(b.L, ours), add)
	side++
	theirs.ForEach(add)
	return sum
}

// afterCollection forgets the garbage. A twin counts as kept once it has outlived a whole collection.
func (b *bridge) afterCollection() {
	b.canary = weak.Make(new(*int))
	maps.DeleteFunc(b.wrappers, func(_ lua.LValue, wrapper func() lua.LValue) bool { return wrapper() == nil })
	for pointer, t := range b.byTheirs {
		if pointer.Value() != nil {
			if t.collections++; t.collections > 1 {
				b.kept[t] = true
			}
			continue
		}
		delete(b.byTheirs, pointer)
		if delete(b.kept, t); b.byOurs[t.ours] == t {
			delete(b.byOurs, t.ours)
		}
	}
}

// settle brings in step the twins of this crossing, with all that they lead to, and returns them.
func (b *bridge) settle() []*twin {
	for ; b.pending < len(b.window); b.pending++ {
		t, theirs := b.window[b.pending], b.alive[b.pending]
		b.takeTheirChanges(t, theirs)
		b.giveOurChanges(t, theirs)
		t.print = b.fingerprint(t.ours, theirs)
	}
	b.alive, b.pending = nil, 0
	window := b.window
	b.window = nil
	return window
}

// agrees keeps a number that their side has not changed, whose subtype or last digits a round trip would lose.
func (b *bridge) agrees(ours, theirs lua.LValue) bool {
	if number, ok := theirs.(lua.LNumber); ok && ours != nil && vm.IsNumber(ours) {
		f, _ := vm.ToFloat(ours)
		return math.Float64bits(f) == math.Float64bits(float64(number))
	}
	return ours == b.ours(theirs)
}

func (b *bridge) takeTheirChanges(t *twin, theirs *lua.LTable) {
	var rounded map[lua.LValue]bool
	for key := range t.agreed {
		theirKey := b.theirs(key)
		if theirs.RawGet(theirKey) == lua.LNil {
			delete(t.agreed, key)
			vm.Set(t.ours, key, lua.LNil)
		} else if vm.IsNumber(key) && key != b.ours(theirKey) {
			if rounded == nil {
				rounded = map[lua.LValue]bool{}
			}
			rounded[theirKey] = true
		}
	}
	for theirKey, value := theirs.Next(lua.LNil); theirKey != lua.LNil; theirKey, value = theirs.Next(theirKey) {
		if key := b.ours(theirKey); !rounded[theirKey] && !b.agrees(t.agreed[key], value) {
			t.agreed[key] = b.ours(value)
			vm.Set(t.ours, key, t.agreed[key])
		}
	}
	if metatable := b.ours(theirs.Metatable); metatable != t.metatable {
		mt, _ := metatable.(*lua.LTable)
		vm.SetMetatable(b.L, t.ours, mt)
		t.metatable = metatable
	}
}

func (b *bridge) giveOurChanges(t *twin, theirs *lua.LTable) {
	ours := vm.Shown(b.L, t.ours)
	for key := range t.agreed {
		if vm.Get(ours, key) == lua.LNil {
			delete(t.agreed, key)
			theirs.RawSet(b.theirs(key), lua.LNil)
		}
	}
	vm.ForEach(ours, func(key, value lua.LValue) {
		if t.agreed[key] != value {
			t.agreed[key] = value
			theirs.RawSet(b.theirs(key), b.theirs(value))
		}
	})
	t.metatable, theirs.Metatable = ours.Metatable, b.theirs(ours.Metatable)
}
