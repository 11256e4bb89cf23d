package test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestCoverageCountsFilesThatNoTestLoads(t *testing.T) {
	t.Parallel()
	folder := project(t, files{
		"spec/a_test.lua": `require "used"`, "b_test.lua": "print()", "lualib/used.lua": "return 1",
		"service/gate.lua": "\xef\xbb\xbfprint(1)\r\nprint(2)\r\nprint(3)", "broken.lua": "local = 1", "types.lua": "---@meta\nprint()", ".hidden/x.lua": "print()",
		"skynet/lualib/skynet.lua": "print()", "skynet/lualib/loader.lua": "print()", "skynet/examples/main.lua": "print()",
	})
	got := lines(succeed(t, folder, "test", "--cover", filepath.Join(t.TempDir(), "lcov.info"), "spec").stdout)
	assert.Contains(t, got[1], "leaves out broken.lua:1:")
	assert.Equal(t, []string{
		"cover    100.0% (1 of 1 lines) lualib/used.lua", "cover      0.0% (0 of 3 lines) service/gate.lua", "coverage  25.0% (1 of 4 lines) in all", "1 passed, 0 failed",
	}, got[2:])
}
