package test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestConformance(t *testing.T) {
	var cases []string
	require.NoError(t, fs.WalkDir(os.DirFS("conformance"), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == "expected.txt" {
			cases = append(cases, filepath.Dir(path))
		}
		return err
	}))
	require.NotEmpty(t, cases)
	for _, name := range cases {
		threads := []string{"2"}
		if strings.HasPrefix(name, "runtime") {
			threads = []string{"1", "2", "8"}
		}
		t.Run(name, func(t *testing.T) {
			// The network cases have fixed ports, which some of them share.
			if !strings.HasPrefix(name, "net") {
				t.Parallel()
			}
			folder := filepath.Join("conformance", name)
			expected, err := os.ReadFile(filepath.Join(folder, "expected.txt"))
			require.NoError(t, err)
			for _, count := range threads {
				got := succeed(t, copyOf(t, folder), "--thread", count, "main.lua")
				assert.Equal(t, string(expected), got.stdout, "with %s threads; the log:\n%s", count, got.stderr)
			}
		})
	}
}
