package sproto

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/codec/codectest"
)

const heroSchema = `
.Hero {
	.Item { id 0 : integer  label 1 : string }
	name 0 : string  level 1 : integer  alive 2 : boolean  gold 3 : integer(2)  speed 4 : double
	marks 8 : *integer  flags 9 : *boolean  words 10 : *binary  speeds 11 : *double
	bag 20 : *Item(id)  labels 21 : *Item()  pet 300 : Hero  party 301 : *Hero
}
greet 1 { request { name 0 : string }  response Hero }
ping 2 { response nil }`

func openHero(t testing.TB) (*codectest.Module, lua.LValue) {
	core := codectest.Open(t, new(Slots).Open)
	return core, core.Call(t, "querytype", core.Call(t, "newproto", core.Call(t, "compile", heroSchema)), "Hero")
}

func randomHero(r codectest.Random, depth int) codectest.Table {
	id := r.Integer()
	hero := codectest.Table{
		"name": r.Bytes(20), "level": r.Integer(), "alive": r.IntN(2) == 0, "gold": float64(r.IntN(1000)) - 500.25, "speed": r.Fraction(),
		"marks": r.List(80, func() any { return r.Integer() >> (depth * 16) }), "flags": r.List(3, func() any { return r.IntN(2) == 0 }),
		"words": r.List(3, func() any { return r.Bytes(9) }), "speeds": r.List(3, func() any { return r.Fraction() }),
		"bag": codectest.Table{id: codectest.Table{"id": id}}, "labels": codectest.Table{id: r.Bytes(5), id / 2: ""},
	}
	if depth > 0 {
		hero["pet"], hero["party"] = randomHero(r, depth-1), r.List(2, func() any { return randomHero(r, depth-1) })
	}
	for _, name := range strings.Fields("name level alive gold speed marks flags words speeds bag labels pet party") {
		if r.IntN(3) == 0 {
			delete(hero, name)
		}
	}
	return hero
}

func TestMessagesSurviveARoundTrip(t *testing.T) {
	core, hero := openHero(t)
	for seed := range uint64(200) {
		message := randomHero(codectest.NewRandom(seed), 2)
		packed := core.Call(t, "pack", core.Call(t, "encode", hero, message))
		require.Equal(t, message, codectest.ToGo(core.Call(t, "decode", hero, core.Call(t, "unpack", packed))), "seed %d", seed)
	}
}

func TestPackingPadsToAGroup(t *testing.T) {
	for seed := range uint64(200) {
		data := codectest.NewRandom(seed).Bytes(3 * maxRun * groupSize)
		unpacked, err := zeroUnpack(string(zeroPack(data)))
		require.NoError(t, err)
		require.Equal(t, data+strings.Repeat("\x00", -len(data)&7), string(unpacked), "seed %d", seed)
	}
}

func TestEveryCutIsRefusedWithItsPlace(t *testing.T) {
	core, hero := openHero(t)
	encoded := core.Call(t, "encode", hero, randomHero(codectest.NewRandom(1), 1)).String()
	for length := range len(encoded) {
		_, err := core.Try(t, "decode", hero, encoded[:length])
		require.ErrorContains(t, err, "at byte ")
	}
}

func TestDeepDataIsRefused(t *testing.T) {
	core, hero := openHero(t)
	nest := func(levels int) string {
		encoded := []byte{0, 0}
		for range levels {
			encoded = appendBlob([]byte{2, 0, 0x57, 0x02, 0, 0}, encoded) // skips to tag 300
		}
		return string(encoded)
	}
	core.Call(t, "decode", hero, nest(maxDepth))
	_, err := core.Try(t, "decode", hero, nest(maxDepth+1))
	require.ErrorContains(t, err, "The table is too deep: at byte 641")
}

func FuzzDecode(f *testing.F) {
	core, hero := openHero(f)
	for seed := range uint64(4) {
		f.Add(core.Call(f, "encode", hero, randomHero(codectest.NewRandom(seed), 1)).String())
	}
	f.Fuzz(func(t *testing.T, input string) {
		if data, err := zeroUnpack(input); err == nil {
			again, err := zeroUnpack(string(zeroPack(string(data))))
			require.NoError(t, err)
			require.Equal(t, string(data), string(again))
		}
		if message, err := core.Try(t, "decode", hero, input); err == nil {
			// A fixed-point number near 2^63 may round out of range.
			if encoded, err := core.Try(t, "encode", hero, message[0]); err == nil {
				core.Call(t, "decode", hero, encoded[0])
			}
		}
	})
}

func FuzzSchema(f *testing.F) {
	core, hero := openHero(f)
	message := core.Call(f, "encode", hero, randomHero(codectest.NewRandom(1), 1))
	f.Add(heroSchema)
	f.Add(core.Call(f, "compile", heroSchema).String())
	f.Fuzz(func(t *testing.T, input string) {
		if compiled, err := compileSchema(input, "fuzz"); err == nil {
			_, err = loadSchema(string(compiled))
			require.NoError(t, err)
		}
		if loaded, err := loadSchema(input); err == nil {
			for _, each := range loaded.types {
				core.Call(t, "default", each.lua())
				_, _ = core.Try(t, "decode", each.lua(), message) // it may fail, but not panic
			}
		}
	})
}
