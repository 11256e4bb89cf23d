package strpack

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
)

// call returns nil if fn raised an ordinary error.
func call(t *testing.T, rt *vm.Runtime, fn lua.LGFunction, args ...lua.LValue) (results []lua.LValue) {
	err := rt.Do(func(L *lua.LState) {
		L.Push(vm.Function("", fn))
		vm.Call(L, vm.Return(L, args...), lua.MultRet)
		results = append(results, vm.Args(L)...)
	})
	if err != nil {
		require.NotContains(t, err.Error(), "internal error")
	}
	return results
}

// Whatever unpacks must pack into as many bytes, which then survive another round unchanged.
func FuzzRoundTrip(f *testing.F) {
	f.Add("<i3 >I2 b", "\xff\xfe\x80\x01\x02\x90")
	f.Add("!4 B Xi4 s1 z c2", "\x01\x00\x00\x00\x02hiend\x00ok")
	f.Add("!>x d f i16", strings.Repeat("\xff", 48))
	f.Add("s16 J", "\x01"+strings.Repeat("\x00", 30))
	pool := &vm.Pool{}
	f.Cleanup(func() { require.NoError(f, pool.Close()) })
	rt := vm.NewRuntime(nil, pool)
	f.Fuzz(func(t *testing.T, text, data string) {
		format := lua.LString(text)
		repack := func(data lua.LValue) (packed, end lua.LValue) {
			values := call(t, rt, Unpack, format, data)
			if values == nil {
				return nil, nil
			}
			last := len(values) - 1
			results := call(t, rt, Pack, append([]lua.LValue{format}, values[:last]...)...)
			require.Len(t, results, 1)
			return results[0], values[last]
		}
		size := call(t, rt, Size, format)
		packed, end := repack(lua.LString(data))
		if packed == nil {
			return
		}
		require.EqualValues(t, len(packed.String())+1, end)
		if size != nil {
			require.EqualValues(t, len(packed.String()), size[0])
		}
		again, _ := repack(packed)
		require.Equal(t, packed, again)
	})
}
