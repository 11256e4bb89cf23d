package reload

import (
	"hash/maphash"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/syntax"
	"luanet/luabind/internal/lua/vm"
)

// Whether the program has put anything into a value that an edit would throw away.

// maxDigested bounds the values that a digest reads, since each service takes them as it starts.
const maxDigested = 4096

var hashSeed = maphash.MakeSeed()

// A digester reads what a call has built: its tables, and the variables that its closures keep to themselves.
type digester struct {
	hash maphash.Hash
	seen map[lua.LValue]bool
	left int
}

// digestOf returns zero for a value that is too large, or has a coroutine.
func digestOf(value lua.LValue) uint64 {
	d := digester{seen: map[lua.LValue]bool{}, left: maxDigested}
	d.hash.SetSeed(hashSeed)
	if d.add(value); d.left < 0 {
		return 0
	}
	return d.hash.Sum64() | 1
}

func canHoldState(value lua.LValue) bool {
	switch value := value.(type) {
	case *lua.LTable:
		return !vm.IsView(value)
	case *lua.LFunction, *vm.Thread:
		return true
	}
	return false
}

func (d *digester) add(value lua.LValue) {
	if d.left--; d.left < 0 || value == nil {
		return
	}
	if maphash.WriteComparable(&d.hash, value); !canHoldState(value) || d.seen[value] {
		return
	}
	d.seen[value] = true
	switch value := value.(type) {
	case *lua.LTable:
		d.addTable(value)
	case *lua.LFunction:
		origin := originOf(value)
		for i, upvalue := range value.Upvalues {
			// Of a built-in function it is not known which upvalues are its own, so tables count only by which they are.
			if upvalue == nil || origin != nil && origin.captures[i].variable != innerLocal {
				continue
			} else if _, isTable := upvalue.Value().(*lua.LTable); isTable && origin == nil {
				maphash.WriteComparable(&d.hash, upvalue.Value())
			} else {
				d.add(upvalue.Value())
			}
		}
	default:
		d.left = -1
	}
}

func (d *digester) addTable(t *lua.LTable) {
	if storage := vm.StorageOf(t); len(storage.Items)+len(storage.Keys) > d.left {
		d.left = -1
		return
	}
	vm.ForEach(t, func(key, value lua.LValue) {
		d.add(key)
		d.add(value)
	})
	// A proxy keeps its data behind its metatable.
	if metatable := vm.TableMetatable(t); metatable != nil && isEmpty(t) {
		d.add(metatable)
	}
}

func isEmpty(t *lua.LTable) bool { return sizeOf(t) == 0 }

func sizeOf(t *lua.LTable) (entries int) {
	vm.ForEach(t, func(_, _ lua.LValue) { entries++ })
	return entries
}

// A birth is how a value was when a call had just built it.
type birth struct {
	digest uint64
	// functions are those that it had as fields. They show whose copy a class is, after it has overridden them all.
	functions []lua.LValue
}

// remember keeps a first value.
func (s *state) remember(record int, value lua.LValue) {
	if s.records[record] = value; !s.version.built[record] || !canHoldState(value) {
		return
	}
	born := birth{digest: digestOf(value)}
	if table, ok := value.(*lua.LTable); ok && len(vm.StorageOf(table).Keys) <= maxDigested {
		vm.ForEachHashed(table, func(_, field lua.LValue) {
			if fn, ok := field.(*lua.LFunction); ok && originOf(fn) != nil {
				born.functions = append(born.functions, field)
			}
		})
	}
	s.setBirth(record, born)
}

func (s *state) setBirth(record int, born birth) {
	if s.births == nil {
		s.births = map[int]birth{}
	}
	s.births[record] = born
}

// untouched reports whether a value, which the old text gave a slot, is as the text made it all the way down.
func (u *update) untouched(value lua.LValue, text source) bool {
	literal, _ := tableOf(text.expr)
	table, isTable := value.(*lua.LTable)
	if literal == nil || !isTable {
		born, built := u.instance.state.births[u.plan.old.recordOf(text)]
		return !built || born.digest != 0 && born.digest == digestOf(value)
	}
	entries, intact := 0, true
	u.eachField(literal, func(key lua.LValue, field source) {
		if current := vm.Get(table, key); !u.holds(current, u.plan.baselineOf(field)) || !u.untouched(current, field) {
			intact = false
		} else if current != lua.LNil {
			entries++
		}
	})
	return intact && entries == sizeOf(table)
}

// eachField visits the fields of an old literal whose keys are known.
func (u *update) eachField(literal *syntax.Table, visit func(key lua.LValue, value source)) {
	position := int64(0)
	for _, field := range literal.Fields {
		if field.Key == nil {
			position++
			visit(vm.Integer(position), source{expr: field.Value})
		} else if key := u.valueOf(u.plan.oldOperand(source{expr: field.Key})); key != nil {
			visit(key, source{expr: field.Value})
		}
	}
}
