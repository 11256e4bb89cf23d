package cjson

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/host/pack"
	"luanet/luabind/internal/lua/codec/codectest"
)

func randomValue(r codectest.Random, depth int) any {
	switch r.IntN(5 + 3*min(depth, 1)) {
	case 0:
		return r.Integer()
	case 1:
		return float64(r.IntN(1e6)) + 0.125
	case 2:
		return r.Bytes(12)
	case 3:
		return r.IntN(2) == 0
	case 4:
		return pack.Null
	case 5:
		return r.List(70/depth/depth, func() any { return randomValue(r, depth-1) })
	}
	object := codectest.Table{}
	for range r.IntN(4) {
		object[r.Bytes(1)] = randomValue(r, depth-1)
	}
	return object
}

func TestValuesSurviveARoundTrip(t *testing.T) {
	cjson := codectest.Open(t, Open)
	for seed := range uint64(500) {
		cjson.Call(t, "encode_indent", strings.Repeat(" ", int(seed%3)))
		value := randomValue(codectest.NewRandom(seed), 4)
		text := cjson.Call(t, "encode", value).String()
		require.True(t, json.Valid([]byte(text)), text)
		require.Equal(t, value, codectest.ToGo(cjson.Call(t, "decode", text)), text)
	}
}

func TestEveryCutIsRefusedWithItsPlace(t *testing.T) {
	cjson := codectest.Open(t, Open)
	const text = `{"a":[1,-2.5e3,true,null,{"b":"\ud83d\ude00\n"}],"c":{}}`
	for length := range len(text) {
		_, err := cjson.Try(t, "decode", text[:length])
		require.ErrorContains(t, err, " at character ")
	}
}

func TestNoSettingLetsDepthExhaustTheStack(t *testing.T) {
	cjson := codectest.Open(t, Open)
	cjson.Call(t, "decode_max_depth", 1<<30)
	_, err := cjson.Try(t, "decode", strings.Repeat("[", 1<<20))
	require.ErrorContains(t, err, "Found too many nested data structures (20001) at character 20001")
}

func FuzzDecode(f *testing.F) {
	for _, seed := range []string{`[{"a":1,"b":[]},{"a":-0.5e1,"b":"\u00e9"},{"a":null,"a":true}]`, "[0x1F,-inf,+1]/* c */", "9223372036854775808"} {
		f.Add(seed)
	}
	cjson := codectest.Open(f, Open)
	cjson.Call(f, "encode_invalid_numbers", true)
	cjson.Call(f, "decode_allow_comment", true)
	f.Fuzz(func(t *testing.T, input string) {
		value, err := cjson.Try(t, "decode", input)
		if err != nil {
			// Go's reader takes lone surrogates and deeper nesting.
			if !strings.Contains(err.Error(), "unicode escape") && !strings.Contains(err.Error(), "too many nested") {
				require.False(t, json.Valid([]byte(input)), err)
			}
			return
		}
		require.NotEqual(t, lua.LNil, value[0])
		cjson.Call(t, "decode", cjson.Call(t, "encode", value[0]))
	})
}
