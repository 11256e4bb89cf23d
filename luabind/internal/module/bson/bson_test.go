package bson

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	lua "github.com/yuin/gopher-lua"
	mongobson "go.mongodb.org/mongo-driver/v2/bson"

	"luanet/luabind/internal/lua/codec/codectest"
)

func randomText(r codectest.Random) string {
	return "a" + strings.ToValidUTF8(r.Bytes(12), "é")
}

func randomValue(r codectest.Random, depth int) any {
	switch r.IntN(6 + 3*min(depth, 1)) {
	case 0:
		return r.Integer()
	case 1:
		return r.Fraction()
	case 2:
		return randomText(r)
	case 3:
		return r.IntN(2) == 0
	case 4:
		return "\x00\x05\x80" + r.Bytes(20)
	case 5:
		fixed := string(littleEndian.AppendUint64(littleEndian.AppendUint64(nil, r.Uint64()), r.Uint64()))
		special := []string{"\x0a", "\xff", "\x7f", "\x07" + fixed[:12], "\x09" + fixed[:4], "\x11" + fixed[:8], "\x13" + fixed, "\x0b^a\x00i\x00"}
		return "\x00" + special[r.IntN(len(special))]
	case 6:
		return r.List(80/depth/depth, func() any { return randomValue(r, depth-1) })
	}
	return randomDocument(r, depth-1)
}

func randomDocument(r codectest.Random, depth int) codectest.Table {
	doc := codectest.Table{}
	for range r.IntN(6) {
		doc[strings.ReplaceAll(randomText(r), "\x00", "")] = randomValue(r, depth)
	}
	return doc
}

func encoded(t *testing.T, bson *codectest.Module, value any) []byte {
	data, ok := bytesOf(bson.Call(t, "encode", value))
	require.True(t, ok)
	return data
}

func TestValuesSurviveARoundTrip(t *testing.T) {
	bson := codectest.Open(t, Open)
	for seed := range uint64(500) {
		value := randomDocument(codectest.NewRandom(seed), 3)
		var independent mongobson.D
		require.NoError(t, mongobson.Unmarshal(encoded(t, bson, value), &independent))
		rewritten, err := mongobson.Marshal(independent)
		require.NoError(t, err)
		require.Equal(t, value, codectest.ToGo(bson.Call(t, "decode", rewritten)), "seed %d", seed)
	}
}

func everyType(t testing.TB) []byte {
	data, err := mongobson.Marshal(mongobson.M{"all": mongobson.A{
		1.5, "text", mongobson.M{"a": int32(1)}, mongobson.Binary{Subtype: 4, Data: []byte("id")}, mongobson.Undefined{},
		mongobson.ObjectID{1}, true, mongobson.DateTime(5000), nil, mongobson.Regex{Pattern: "a", Options: "i"},
		mongobson.DBPointer{DB: "db"}, mongobson.JavaScript("f()"), mongobson.Symbol("s"),
		mongobson.CodeWithScope{Code: "g()", Scope: mongobson.M{}}, mongobson.Timestamp{T: 1, I: 2}, int64(1) << 60,
		mongobson.NewDecimal128(1, 2), mongobson.MinKey{}, mongobson.MaxKey{},
	}})
	require.NoError(t, err)
	return data
}

func TestEveryTypeIsWrittenBackAsItCame(t *testing.T) {
	bson, data := codectest.Open(t, Open), everyType(t)
	require.Equal(t, data, encoded(t, bson, bson.Call(t, "decode", data)))
}

func TestEveryCutIsRefusedWithItsPlace(t *testing.T) {
	bson, data := codectest.Open(t, Open), everyType(t)
	for length := range len(data) {
		_, err := bson.Try(t, "decode", data[:length])
		require.ErrorContains(t, err, " at byte ")
	}
}

func TestDeepNestingIsRefused(t *testing.T) {
	const levels = 100_000
	var data []byte
	for level := range levels {
		data = append(littleEndian.AppendUint32(data, uint32(5+7*(levels-level))), typeDocument, 0)
	}
	data = append(littleEndian.AppendUint32(data, 5), make([]byte, levels+1)...)
	_, err := codectest.Open(t, Open).Try(t, "decode", data)
	require.ErrorContains(t, err, "Too depth while decoding bson (over 256 levels) at byte 1537")
}

func FuzzDecode(f *testing.F) {
	f.Add(everyType(f))
	f.Add([]byte("\x05\x00\x00\x00\x00"))
	bson := codectest.Open(f, Open)
	f.Fuzz(func(t *testing.T, data []byte) {
		value, err := bson.Try(t, "decode", data)
		if err != nil {
			require.ErrorContains(t, err, " at byte ")
			return
		}
		// Not all that is read can be written, such as text that is not UTF-8. What is written must be readable.
		if again, err := bson.Try(t, "encode", value[0]); err == nil {
			require.IsType(t, &lua.LTable{}, bson.Call(t, "decode", again[0]))
		}
	})
}
