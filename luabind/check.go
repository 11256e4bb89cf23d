package luabind

import (
	"fmt"

	"luanet/luabind/internal/lua/compiler"
	"luanet/luabind/internal/lua/stdlib"
	"luanet/luabind/internal/lua/syntax"
	"luanet/luabind/internal/tool/check"
	"luanet/luabind/internal/tool/testrun"
)

// A Finding is an error in a Lua file, or a place where it meets a difference from Lua 5.4.
type Finding struct {
	IsError bool
	// Text begins with the file and the line.
	Text string
}

// Check compiles the Lua files among and below paths without running them. It returns how many there are.
func Check(paths []string) (files int, findings []Finding, err error) {
	found, err := testrun.FindFiles(paths, ".lua")
	for _, path := range found {
		warnings, err := checkFile(path)
		if err != nil {
			findings = append(findings, Finding{true, err.Error()})
		}
		for _, warning := range warnings {
			findings = append(findings, Finding{false, fmt.Sprintf("%s:%d: warning: %s", path, warning.Line, warning.Message)})
		}
	}
	return len(found), findings, err
}

func checkFile(path string) ([]check.Warning, error) {
	source, err := stdlib.ReadChunk(path)
	if err != nil {
		return nil, err
	}
	chunk, err := syntax.Parse(source, "@"+path)
	if err != nil {
		return nil, err
	}
	if _, err := compiler.CompileTree(chunk); err != nil {
		return nil, err
	}
	return check.Find(chunk), nil
}
