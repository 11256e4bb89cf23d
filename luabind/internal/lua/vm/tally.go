package vm

import lua "github.com/yuin/gopher-lua"

// A Tally counts what one call of a decoder builds. The sweep cannot see a result that is half built, so
// the tally itself stops one that outgrows the memory limit. It also charges and polls, so its methods
// may raise. Its sizes err on the low side, because a result that fits must not be refused.
type Tally struct{ bytes int }

const (
	tallySlot, tallyString, tallyTable, tallyField = 16, 16, 96, 32
	// tallyLeastFields is the room of the smallest map.
	tallyLeastFields = 8
	// A tally polls each time it passes a multiple of this.
	tallyStep = 64 << 10
)

// Add counts bytes.
func (t *Tally) Add(L *lua.LState, bytes int) {
	before := t.bytes
	t.bytes += bytes
	if RuntimeOf(L).Charged += int64(bytes); before^t.bytes >= tallyStep {
		t.settle(L)
	}
}

func (t *Tally) settle(L *lua.LState) {
	Afford(L, t.bytes)
	Poll(L)
}

// Values counts the places of that many values in a table.
func (t *Tally) Values(L *lua.LState, count int) { t.Add(L, count*tallySlot) }

// Table counts a table, given how many of its keys are not those of a list. Its values count for themselves.
func (t *Tally) Table(L *lua.LState, fields int) {
	bytes := tallyTable
	if fields > 0 {
		bytes += max(fields, tallyLeastFields)*tallyField - fields*tallySlot
	}
	t.Add(L, bytes)
}

// Text counts a string, and returns a copy of it, which does not keep the whole input alive.
func (t *Tally) Text(L *lua.LState, text string) lua.LValue {
	t.Add(L, tallyString+len(text))
	return lua.LString(CloneText(L, text))
}

// Part is Text for a slice of a string of whole bytes, which is shared if it is most of that.
func (t *Tally) Part(L *lua.LState, slice string, whole int) lua.LValue {
	if mayShare(len(slice), whole) {
		t.Add(L, tallyString+len(slice))
		return lua.LString(slice)
	}
	return t.Text(L, slice)
}
