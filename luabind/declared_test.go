package luabind

import (
	"io/fs"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"luanet/lualib"
)

func TestEveryGoModuleIsDeclared(t *testing.T) {
	names, err := fs.Glob(lualib.Files, "types/*.lua")
	require.NoError(t, err)
	declared := map[string]bool{}
	for _, name := range names {
		text, err := lualib.Files.ReadFile(name)
		require.NoError(t, err)
		declared[strings.Fields(string(text))[1]] = true // ---@meta NAME
	}
	for module := range nativeModules() {
		assert.True(t, declared[module], "lualib/types has no file that begins with ---@meta %s", module)
	}
}
