package vm

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/require"
	lua "github.com/yuin/gopher-lua"
)

func privateField(t *testing.T, owner reflect.Type, name string) reflect.Type {
	field, ok := owner.FieldByName(name)
	require.True(t, ok, name)
	if field.Type.Kind() == reflect.Pointer {
		return field.Type.Elem()
	}
	return field.Type
}

func TestMirrorsMatchGopherLua(t *testing.T) {
	state := reflect.TypeFor[lua.LState]()
	for mirror, original := range map[reflect.Type]reflect.Type{
		reflect.TypeFor[stateFields](): state,
		reflect.TypeFor[table]():       reflect.TypeFor[lua.LTable](),
		reflect.TypeFor[upvalue]():     reflect.TypeFor[lua.Upvalue](),
		reflect.TypeFor[global]():      reflect.TypeFor[lua.Global](),
		reflect.TypeFor[Frame]():       privateField(t, state, "currentFrame"),
		reflect.TypeFor[registry]():    privateField(t, state, "reg"),
		reflect.TypeFor[allocator]():   privateField(t, state, "alloc"),
	} {
		require.Equal(t, original.NumField(), mirror.NumField(), original)
		for i := range original.NumField() {
			want, got := original.Field(i), mirror.Field(i)
			require.Equal(t, []any{want.Name, want.Offset, want.Type.Size()}, []any{got.Name, got.Offset, got.Type.Size()}, original)
		}
	}
}

func TestFrameStackHasTheSameMethods(t *testing.T) {
	original, mirror := privateField(t, reflect.TypeFor[lua.LState](), "stack"), reflect.TypeFor[frameStacker]()
	require.Equal(t, original.NumMethod(), mirror.NumMethod())
	for i := range original.NumMethod() {
		want, got := original.Method(i), mirror.Method(i)
		require.Equal(t, []any{want.Name, want.Type.NumIn(), want.Type.NumOut()}, []any{got.Name, got.Type.NumIn(), got.Type.NumOut()})
	}
}

func TestStringConstantsFollowUpvalueNames(t *testing.T) {
	var proto lua.FunctionProto
	*stringConstants(&proto) = []string{"name"}
	require.Equal(t, "name", reflect.ValueOf(proto).FieldByName("stringConstants").Index(0).String())
}
