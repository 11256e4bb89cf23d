package luabind

import (
	"cmp"
	"embed"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"luanet/luabind/internal/tool/declarations"
	"luanet/lualib"
)

// definitionsFolder begins with a dot, so that luanet test and luanet check pass it by. The template's .luarc.json names it.
const definitionsFolder = ".luanet"

//go:embed all:template
var template embed.FS

func defineNew(*flag.FlagSet) func([]string) (int, error) {
	return func(args []string) (int, error) {
		if len(args) != 1 {
			return 0, usageError("name one folder")
		}
		folder := args[0]
		if entries, _ := os.ReadDir(folder); len(entries) > 0 {
			return statusFailed, fmt.Errorf("%s exists, and is not empty", folder)
		}
		project, err := fs.Sub(template, "template")
		if err = cmp.Or(err, os.CopyFS(folder, project), declarations.Write(filepath.Join(folder, definitionsFolder), lualib.Files)); err != nil {
			return statusFailed, err
		}
		fmt.Printf("Wrote %s. In that folder:\n  luanet main.lua    runs it\n  luanet test        tests it\n", folder)
		return 0, nil
	}
}
