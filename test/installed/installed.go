// Package installed finds the programs that tests need beside Go.
package installed

import (
	"fmt"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"
)

// Program returns the path of the first of names that is installed. Without one the
// test is skipped, or fails if LUANET_REQUIRE_PROGRAMS is set.
func Program(t testing.TB, names ...string) string {
	t.Helper()
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	require.Empty(t, os.Getenv("LUANET_REQUIRE_PROGRAMS"), "%s is not installed", names[0])
	fmt.Printf("skipping %s: %s is not installed\n", t.Name(), names[0])
	t.SkipNow()
	return ""
}
