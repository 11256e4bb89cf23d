package testrun

import (
	"path/filepath"
	"strings"

	"luanet/luabind/internal/host/code"
	"luanet/luabind/internal/lua/stdlib"
)

// addUnloaded counts, with no hits, the Lua files below the current folder and the paths that no test has loaded.
func (c *coverage) addUnloaded(paths []string, out *lineWriter) error {
	files, err := FindFiles(append([]string{"."}, paths...), ".lua")
	counted := map[string]bool{}
	for _, function := range c.functions {
		counted[code.KeyOf(function.path)] = true
	}
	for _, path := range files {
		if counted[code.KeyOf(path)] || strings.HasSuffix(strings.ToLower(path), fileSuffix) || inCopyOfSkynet(path) {
			continue
		}
		counted[code.KeyOf(path)] = true
		if err := c.addFile(path); err != nil {
			out.line("cover    leaves out %v", err)
		}
	}
	return err
}

func (c *coverage) addFile(path string) error {
	source, err := stdlib.ReadChunk(path)
	if err != nil || strings.HasPrefix(source, "---@meta") { // declarations never run
		return err
	}
	proto, err := stdlib.CompileChunk(source, "@"+path)
	if err == nil {
		c.add(path, proto)
	}
	return err
}

func inCopyOfSkynet(path string) bool {
	for folder := filepath.Dir(path); folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if code.InSkynetTree(filepath.Join(folder, "lualib", "skynet.lua")) {
			return true
		}
	}
	return code.InSkynetTree(path)
}
