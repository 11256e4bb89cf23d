package vm

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	lua "github.com/yuin/gopher-lua"
)

func inRuntime(t *testing.T, test func(L *lua.LState)) {
	pool := &Pool{}
	rt := NewRuntime(nil, pool)
	err := rt.Do(test)
	rt.Close()
	require.NoError(t, pool.Close())
	require.Nil(t, err)
}

type keepAsIs struct{}

func (keepAsIs) Convert(v lua.LValue) lua.LValue { return v }

// The model is a Go map. Writes go through both the loop's path and that of Go code.
func TestTableAgreesWithAMap(t *testing.T) {
	var problems []string
	inRuntime(t, func(L *lua.LState) {
		for seed := range uint64(200) {
			random := rand.New(rand.NewPCG(seed, 1))
			subject, model := NewTable(0, 0), map[lua.LValue]lua.LValue{}
			expect := func(ok bool, what string) {
				if !ok {
					problems = append(problems, what+" with seed "+strconv.Itoa(int(seed)))
				}
			}
			set := func(key, value lua.LValue) {
				if random.IntN(2) == 0 {
					Set(subject, key, value)
				} else {
					RuntimeOf(L).setIndex(tableOf(subject), key, value)
				}
				if model[key] = value; value == lua.LNil {
					delete(model, key)
				}
			}
			disturb := func() {
				switch random.IntN(40) {
				case 0:
					SetMetatable(L, subject, NewTable(0, 0))
				case 1:
					RawLen(subject)
				case 2:
					Next(L, subject, lua.LNil)
				}
			}
			for step := range 300 {
				switch key := lua.LValue(Int(random.IntN(400) - 5)); random.IntN(10) {
				case 0:
					for range random.IntN(150) {
						set(Int(RawLen(subject)+1), Int(step))
					}
				case 1:
					for range random.IntN(100) {
						set(Int(RawLen(subject)), lua.LNil)
					}
				case 2, 3:
					set(key, lua.LTrue)
				case 4:
					set(key, lua.LNil)
				case 5, 6:
					set(lua.LString("k"+strconv.Itoa(random.IntN(60))), []lua.LValue{lua.LNil, lua.LTrue, lua.LTrue}[random.IntN(3)])
				case 7:
					subject = Copy(subject, keepAsIs{})
				case 8:
					DropRemoved(subject, func(lua.LValue) bool { return random.IntN(2) == 0 })
				case 9:
					seen, want, clearing := map[lua.LValue]int{}, len(model), random.IntN(3)*random.IntN(3)
					for key, value := Next(L, subject, lua.LNil); key != lua.LNil; key, value = Next(L, subject, key) {
						seen[key]++
						expect(seen[key] == 1 && model[key] == value && Get(subject, key) == value, "entry")
						if random.IntN(4) < clearing {
							value = lua.LNil
						}
						set(key, value)
						disturb()
					}
					expect(len(seen) == want, "count")
				}
				n := RawLen(subject)
				expect((n == 0 || model[Int(n)] != nil) && model[Int(n+1)] == nil, "border")
			}
		}
	})
	require.Empty(t, problems[:min(len(problems), 5)])
}
