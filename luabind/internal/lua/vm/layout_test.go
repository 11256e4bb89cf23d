package vm

import (
	"reflect"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	lua "github.com/yuin/gopher-lua"
)

func TestTheLibraryIsTheOneThatIsMirrored(t *testing.T) {
	assert.NoError(t, CheckLibrary())
	assert.False(t, mirrors(reflect.TypeFor[upvalue](), reflect.TypeFor[lua.LTable]()))
}

func TestAnotherVersionIsRefused(t *testing.T) {
	err := checkVersion([]*debug.Module{{Path: libraryPath, Version: "v1.2.0"}})
	assert.ErrorContains(t, err, "built with gopher-lua v1.2.0, but luanet is tested only with v1.1.2")
}

func TestRowsAreReadOnTheGoReleaseThatTheyWereWrittenFor(t *testing.T) {
	assert.Equal(t, strings.HasPrefix(runtime.Version(), "go1.26"), rowsAreReadable)
}
