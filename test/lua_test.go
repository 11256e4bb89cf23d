package test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLua(t *testing.T) {
	scripts, err := filepath.Glob("lua/*_test.lua")
	require.NoError(t, err)
	require.NotEmpty(t, scripts)
	for _, script := range scripts {
		t.Run(filepath.Base(script), func(t *testing.T) {
			t.Parallel()
			got := succeed(t, copyOf(t, "lua"), "test", "--timeout", "60", filepath.Base(script))
			assert.Regexp(t, `[1-9]\d* passed, 0 failed\n$`, got.stdout)
		})
	}
}
