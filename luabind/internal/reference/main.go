// Command reference writes docs/reference.md and docs/reference/ from the LuaLS annotations in lualib.
// Run it in the project's root:
//
//	go run ./luabind/internal/reference
//
// It follows the top-level statements of each file to learn what a module holds, and fails for a public
// function that lacks a meaning or a parameter's type. LuaLS's own export does not serve: it does not say
// what a module returns, and its output changes with its version.
package main

import (
	"fmt"
	"os"
	"path/filepath"

	"luanet/lualib"
)

const pagesFolder = "docs/reference"

func main() {
	if err := write(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func write() error {
	if _, err := os.Stat("go.mod"); err != nil {
		return fmt.Errorf("run this in the project's root: %w", err)
	}
	files, err := generate(lualib.Files, topics)
	if err != nil {
		return err
	}
	if err := os.RemoveAll(pagesFolder); err != nil {
		return err
	}
	if err := os.MkdirAll(pagesFolder, 0o755); err != nil {
		return err
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.FromSlash(name), []byte(text), 0o644); err != nil {
			return err
		}
	}
	return nil
}
