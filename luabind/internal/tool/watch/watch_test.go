package watch

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

type rig struct {
	*Watcher
	t     *testing.T
	dir   string
	saves chan []string
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	r := &rig{t: t, dir: t.TempDir(), saves: make(chan []string, 100)}
	r.Watcher = New(func(paths []string) { r.saves <- paths })
	t.Cleanup(func() { require.NoError(t, r.Close()) })
	return r
}

func (r *rig) write(name, text string) string {
	path := filepath.Join(r.dir, name)
	require.NoError(r.t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(r.t, os.WriteFile(path, []byte(text), 0o644))
	return path
}

// expect waits until path is reported with that text in it. Nothing else may be reported.
func (r *rig) expect(path, text string) {
	r.t.Helper()
	for {
		select {
		case paths := <-r.saves:
			require.Equal(r.t, []string{path}, paths)
			if content, _ := os.ReadFile(path); string(content) == text {
				return
			}
		case <-time.After(20 * time.Second):
			r.t.Fatalf("%s was not reported", path)
		}
	}
}

func TestWriteAndRename(t *testing.T) {
	r := newRig(t)
	path := r.write("a.lua", "1")
	r.Add(path)
	r.write("other.lua", "not followed")
	r.write("a.lua", "22")
	r.expect(path, "22")
	for _, text := range []string{"333", "4444"} {
		require.NoError(t, os.Rename(r.write("a.lua.tmp", text), path))
		r.expect(path, text)
	}
	require.NoError(t, os.Rename(path, path+"~"))
	r.write("a.lua", "5")
	r.expect(path, "5")
}

func TestLink(t *testing.T) {
	r := newRig(t)
	link := filepath.Join(r.dir, "link.lua")
	require.NoError(t, os.Symlink(r.write("real/a.lua", "1"), link))
	r.Add(link)
	r.write("real/a.lua", "22")
	r.expect(link, "22")
}

func TestTreeFindsNewFolders(t *testing.T) {
	r := newRig(t)
	r.write("old/a.lua", "1")
	require.NoError(t, r.AddTree(r.dir, ".lua"))
	r.write("notes.txt", "other suffix")
	r.write(".git/b.lua", "hidden")
	r.expect(r.write("old/a.lua", "22"), "22")
	r.expect(r.write("new/deep/c.lua", "3"), "3")
}

func TestFolderThatComesBack(t *testing.T) {
	r := newRig(t)
	path := r.write("lib/a.lua", "1")
	r.Add(path)
	require.NoError(t, os.RemoveAll(filepath.Dir(path)))
	r.expect(path, "")
	r.expect(r.write("lib/a.lua", "22"), "22")
	r.expect(r.write("lib/a.lua", "333"), "333")
}

func TestMissingFolder(t *testing.T) {
	r := newRig(t)
	require.ErrorContains(t, r.AddTree(filepath.Join(r.dir, "none"), ".lua"), "cannot watch")
}
