package code

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"luanet/luabind/internal/host/packed"
)

func exists(path ...string) bool {
	_, err := packed.Stat(filepath.Join(path...))
	return err == nil
}

// skynetTreeOf returns the folder of a copy of skynet, if a template or a path leads into its lualib or service.
func skynetTreeOf(template string) string {
	prefix, _, _ := strings.Cut(template, "?")
	folder, _ := filepath.Abs(filepath.Dir(prefix + "x"))
	if filepath.Base(folder) == "compat10" {
		folder = filepath.Dir(folder)
	}
	if base := filepath.Base(folder); base != lualibFolder && base != serviceFolder {
		return ""
	}
	// A project's own lualib may hold either file, as its loader or as a patched copy.
	if root := filepath.Dir(folder); exists(root, lualibFolder, "loader.lua") && exists(root, lualibFolder, "skynet.lua") {
		return root
	}
	return ""
}

// InSkynetTree reports whether a file lies right in the lualib or service folder of a copy of skynet.
func InSkynetTree(path string) bool { return skynetTreeOf(path) != "" }

// IsStockLoader reports whether path names the loader of skynet's tree, which need not be there any more.
func IsStockLoader(path string) bool {
	return strings.HasSuffix("/"+filepath.ToSlash(filepath.Clean(path)), "/lualib/loader.lua") && (!exists(path) || InSkynetTree(path))
}

// describeTree says what is passed over in a copy of skynet. Nothing tells which of its files were patched.
func (c *Cache) describeTree(root string) string {
	var passedOver []string
	services, _ := fs.Glob(c.Services, "*.lua") // the pattern is well formed
	for _, name := range services {
		if exists(root, serviceFolder, name) {
			passedOver = append(passedOver, name)
		}
	}
	return fmt.Sprintf("built-in files are used in place of those in %s (%s); to use one that you patched, "+
		"copy it to a folder of your own along luaservice or lua_path, or name such a copy in lualoader",
		root, strings.Join(append(passedOver, "loader.lua and the modules in lualib"), ", "))
}
