package pack

import (
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/codec/codectest"
	"luanet/luabind/internal/lua/vm"
)

type table = codectest.Table

func open(t testing.TB) *codectest.Module {
	library := &vm.Library{Constants: map[string]lua.LValue{"pack": PackString, "unpack": Unpack}, Functions: vm.Functions{
		"export": func(L *lua.LState) int { return vm.Return(L, lua.LString(EncodeForExport(L, vm.Args(L)))) },
	}}
	return codectest.Open(t, func(L *lua.LState) int { return vm.Return(L, library.New()) })
}

func randomValue(random codectest.Random, depth int) any {
	switch kind := random.IntN(7); {
	case kind == 0:
		return random.IntN(2) == 0
	case kind == 1:
		return random.Fraction()
	case kind == 2:
		return random.Bytes([]int{40, 40, 40, 300}[random.IntN(4)])
	case kind < 5 || depth == 0:
		return random.Integer()
	}
	t := random.List([]int{3, 3, 70}[random.IntN(3)], func() any { return randomValue(random, depth-1) })
	for range random.IntN(4) {
		delete(t, random.Int64N(70))
		t[randomValue(random, 0)] = randomValue(random, depth-1)
	}
	return t
}

func unpacked(t testing.TB, m *codectest.Module, data any) []any {
	results, err := m.Try(t, "unpack", data)
	require.NoError(t, err)
	values := make([]any, len(results))
	for i, result := range results {
		values[i] = codectest.ToGo(result)
	}
	return values
}

func TestValuesComeBackAsPacked(t *testing.T) {
	m := open(t)
	for seed := range uint64(500) {
		random := codectest.NewRandom(seed)
		values, inLua := make([]any, random.IntN(5)), []lua.LValue{}
		for i := range values {
			if random.IntN(5) > 0 {
				values[i] = randomValue(random, 3)
			}
			inLua = append(inLua, codectest.ToLua(values[i]))
		}
		require.Equal(t, values, unpacked(t, m, m.Call(t, "pack", values...)), "seed %d", seed)

		var snapshot Values
		bound, ok := snapshot.Snapshot(inLua)
		require.True(t, ok)
		data, ok := Export(&snapshot)
		require.True(t, ok)
		require.LessOrEqual(t, len(data), bound, "seed %d", seed)
		require.Equal(t, values, unpacked(t, m, data), "seed %d", seed)
	}
}

func TestBytesAreSkynets(t *testing.T) {
	m := open(t)
	for data, value := range map[string]any{
		"\x00": nil, "\x01": false, "\x09": true, "\x02": 0, "\x0a\xff": 255, "\x42\x00\x00\x00\x00\x00\x00\x08\x40": 3.0, "\x12\x00\x01": 256,
		"\x22\x00\x00\x01\x00": 65536, "\x22\xff\xff\xff\xff": -1,
		"\x32\x00\x00\x00\x80\x00\x00\x00\x00":              int64(1 << 31),
		"\x32\x00\x00\x00\x00\x00\x00\x00\x80":              int64(math.MinInt64),
		"\x42\x00\x00\x00\x00\x00\x00\xe0\x3f":              0.5,
		"\xfc" + strings.Repeat("s", 31):                    strings.Repeat("s", 31),
		"\x15\x20\x00" + strings.Repeat("s", 32):            strings.Repeat("s", 32),
		"\x25\x00\x00\x01\x00" + strings.Repeat("s", 65536): strings.Repeat("s", 65536),
		"\x0e\x09\x0ck\x06\x00\x00":                         table{1: true, "k": table{}},
	} {
		assert.Equal(t, lua.LString(data), m.Call(t, "pack", value))
	}
}

func TestBadBytesAreNamed(t *testing.T) {
	m := open(t)
	for data, cause := range map[string]string{
		"\x25\xff\xff\xff\xff":      "the data ends inside a value",
		"\xfe\x22\xff\xff\xff\x7f":  "the data ends inside a value",
		"\xfe\x22\xff\xff\xff\xff":  "bad list length",
		"\x07":                      "unknown type",
		"\x1a":                      "unknown number format",
		strings.Repeat("\x0e", 100): "tables are nested too deep",
		"\x06\x42\x01\x00\x00\x00\x00\x00\xf8\x7f": "a key is NaN",
	} {
		_, err := m.Try(t, "unpack", data)
		assert.ErrorContains(t, err, "Invalid serialize stream: "+cause)
	}
}

func TestAPointerMeansNothingOnAnotherNode(t *testing.T) {
	here, there, light := open(t), open(t), &vm.Light{Value: "mine"}
	data := here.Call(t, "pack", light)
	there.Call(t, "pack", &vm.Light{Value: "theirs"})
	assert.Same(t, Null, there.Call(t, "unpack", data))
	assert.Same(t, light, here.Call(t, "unpack", data))

	_, err := here.Try(t, "export", table{"k": light})
	assert.ErrorContains(t, err, "holds a pointer")
	assert.Same(t, Null, there.Call(t, "unpack", here.Call(t, "export", Null)))
	var snapshot Values
	snapshot.Snapshot([]lua.LValue{light})
	_, ok := Export(&snapshot)
	assert.False(t, ok)
}

// FuzzUnpack checks that what unpacks can be packed, and then keeps its size.
func FuzzUnpack(f *testing.F) {
	m := open(f)
	for seed := range uint64(20) {
		f.Add([]byte(m.Call(f, "pack", randomValue(codectest.NewRandom(seed), 2)).(lua.LString)))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		repack := func(data any) (lua.LValue, error) {
			values, err := m.Try(t, "unpack", data)
			if err != nil {
				return nil, err
			}
			args := make([]any, len(values))
			for i, value := range values {
				args[i] = value
			}
			return m.Call(t, "pack", args...), nil
		}
		once, err := repack(data)
		if err != nil {
			require.ErrorContains(t, err, "Invalid serialize stream")
			return
		}
		twice, err := repack(once)
		require.NoError(t, err)
		require.Len(t, twice, len(once.String()))
	})
}
