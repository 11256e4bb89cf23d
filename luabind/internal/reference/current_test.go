package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"luanet/lualib"
)

const root, renew = "../../..", "to renew it: go run ./luabind/internal/reference"

func TestTheReferenceIsCurrent(t *testing.T) {
	pages, err := generate(lualib.Files, topics)
	require.NoError(t, err)
	for name, text := range pages {
		stored, err := os.ReadFile(filepath.Join(root, name))
		require.NoError(t, err, renew)
		assert.True(t, text == strings.ReplaceAll(string(stored), "\r\n", "\n"), "%s is stale; %s", name, renew)
	}
	stored, err := os.ReadDir(filepath.Join(root, pagesFolder))
	require.NoError(t, err)
	assert.Len(t, stored, len(topics), renew)
}
