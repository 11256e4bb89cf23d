package pb

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	lua "github.com/yuin/gopher-lua"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/dynamicpb"

	"luanet/luabind/internal/lua/codec/codectest"
	"luanet/luabind/internal/lua/vm"
)

const heroSource = `syntax = "proto3";
message Hero {
	enum Mood { CALM = 0; ANGRY = -1; }
	Hero pet = 1; int32 a = 2; uint32 b = 3; sint32 c = 4; fixed32 d = 5; sfixed32 e = 6;
	int64 f = 7; uint64 g = 8; sint64 h = 9; fixed64 i = 10; sfixed64 j = 11;
	float k = 12; double l = 13; bool m = 14; bytes n = 15; Mood mood = 16;
	repeated sint64 marks = 100; repeated Hero party = 101; map<int64, bytes> labels = 102;
	oneof prize { int32 gold = 200; string title = 201; }
}`

var nothing = vm.Function("nothing", func(*lua.LState) int { return 0 })

func compile(t testing.TB, compiler *codectest.Module, source string) (string, error) {
	results, err := compiler.Try(t, "parse", source, "hero.proto", codectest.Table{}, nothing, nothing)
	if err != nil {
		return "", err
	}
	return results[1].String(), nil
}

func openHero(t testing.TB) (pb *codectest.Module, set string) {
	set, err := compile(t, codectest.Open(t, OpenCompiler), heroSource)
	require.NoError(t, err)
	pb = codectest.Open(t, new(Node).Open)
	require.Equal(t, lua.LTrue, pb.Call(t, "load", set))
	return pb, set
}

func randomHero(r codectest.Random, depth int) codectest.Table {
	hero := codectest.Table{
		"a": r.Integer() >> 32, "b": int64(r.Uint32()), "c": r.Integer() >> 32, "d": int64(r.Uint32()), "e": r.Integer() >> 32,
		"f": r.Integer(), "g": r.Integer(), "h": r.Integer(), "i": r.Integer(), "j": r.Integer(),
		"k": float64(r.IntN(1000)) + 0.5, "l": r.Fraction(), "m": r.IntN(2) == 0, "n": r.Bytes(200),
		"mood": []string{"CALM", "ANGRY"}[r.IntN(2)], "prize": "gold", "gold": int64(r.IntN(2)),
		"marks": r.List(80, func() any { return r.Integer() }), "labels": codectest.Table{r.Integer(): r.Bytes(2), int64(0): ""},
		"party": r.List(depth, func() any { return randomHero(r, depth-1) }),
	}
	if depth > 0 {
		hero["pet"] = randomHero(r, depth-1)
	}
	return hero
}

// The bytes go through Google's decoder and encoder on their way back.
func TestMessagesSurviveARoundTripThroughGoogle(t *testing.T) {
	pb, set := openHero(t)
	var files descriptorpb.FileDescriptorSet
	require.NoError(t, proto.Unmarshal([]byte(set), &files))
	file, err := protodesc.NewFile(files.File[0], nil)
	require.NoError(t, err)
	descriptor := file.Messages().ByName("Hero")
	for seed := range uint64(100) {
		hero, theirs := randomHero(codectest.NewRandom(seed), 2), dynamicpb.NewMessage(descriptor)
		require.NoError(t, proto.Unmarshal([]byte(pb.Call(t, "encode", "Hero", hero).String()), theirs))
		require.Empty(t, theirs.GetUnknown())
		for _, name := range []protoreflect.Name{"a", "c", "e", "f", "h", "j"} {
			require.Equal(t, hero[string(name)], theirs.Get(descriptor.Fields().ByName(name)).Int(), "%s with seed %d", name, seed)
		}
		data, err := proto.Marshal(theirs)
		require.NoError(t, err)
		require.Equal(t, hero, codectest.ToGo(pb.Call(t, "decode", "Hero", data)), "seed %d", seed)
	}
}

func TestACutFieldIsRefusedWithItsPlace(t *testing.T) {
	pb, _ := openHero(t)
	for name, value := range randomHero(codectest.NewRandom(3), 0) {
		field := []byte(pb.Call(t, "encode", "Hero", codectest.Table{name: value}).String())
		_, _, size := protowire.ConsumeField(field)
		for length := 1; length < size; length++ {
			_, err := pb.Try(t, "decode", "Hero", field[:length])
			require.ErrorContains(t, err, "at offset ", name)
		}
	}
}

func TestDeepDataIsRefused(t *testing.T) {
	pb, _ := openHero(t)
	var data []byte
	for range maxDepth {
		pb.Call(t, "decode", "Hero", data)
		data = protowire.AppendBytes([]byte{1<<3 | byte(protowire.BytesType)}, data)
	}
	_, err := pb.Try(t, "decode", "Hero", data)
	require.ErrorContains(t, err, "too many levels: at offset")
	compiler := codectest.Open(t, OpenCompiler)
	_, err = compile(t, compiler, strings.Repeat("message M {", 1000)+strings.Repeat("}", 1000))
	require.ErrorContains(t, err, "hero.proto:1:342: message nesting depth")
	_, err = compile(t, compiler, "option (a) = {"+strings.Repeat("a <", maxBlocks))
	require.ErrorContains(t, err, "more than 100000 blocks")
}

func FuzzDecode(f *testing.F) {
	pb, _ := openHero(f)
	for seed := range uint64(3) {
		f.Add(pb.Call(f, "encode", "Hero", randomHero(codectest.NewRandom(seed), int(seed%2))).String())
	}
	f.Fuzz(func(t *testing.T, input string) {
		if hero, err := pb.Try(t, "decode", "Hero", input); err == nil {
			pb.Call(t, "decode", "Hero", pb.Call(t, "encode", "Hero", hero[0]))
		}
	})
}

func FuzzSchema(f *testing.F) {
	pb, set := openHero(f)
	compiler, message := codectest.Open(f, OpenCompiler), pb.Call(f, "encode", "Hero", randomHero(codectest.NewRandom(1), 1))
	f.Add(heroSource)
	f.Add(`package p; enum E { A = 1 } message Hero { optional E e = 1 [default = A]; option (id) = 3; } service S { rpc F(Hero) returns (Hero); }`)
	f.Add(set)
	f.Fuzz(func(t *testing.T, input string) {
		pb.Call(t, "clear")
		if compiled, err := compile(t, compiler, input); err == nil {
			require.Equal(t, lua.LTrue, pb.Call(t, "load", compiled))
		}
		pb.Call(t, "load", input)
		// These may fail, but not panic.
		if hero, err := pb.Try(t, "decode", "Hero", message); err == nil {
			_, _ = pb.Try(t, "encode", "Hero", hero[0])
		}
	})
}
