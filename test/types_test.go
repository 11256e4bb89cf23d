//go:build unix

package test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"luanet/test/installed"
)

// samples makes an object of each type whose methods the annotations list by hand.
var samples = map[string]string{
	"bson.Document":     `require("bson").encode {}`,
	"crypto.Key":        `require("luanet.crypto").generate_key "ed25519"`,
	"lfs.Directory":     `select(2, require("lfs").dir ".")`,
	"lfs.Lock":          `require("lfs").lock_dir "."`,
	"lkcp.Session":      `require("lkcp").lkcp_create(1, print)`,
	"metrics.Counter":   `require("luanet.metrics").counter "a"`,
	"metrics.Gauge":     `require("luanet.metrics").gauge "b"`,
	"metrics.Histogram": `require("luanet.metrics").histogram "c"`,
	"mongo.Cursor":      `require("skynet.db.mongo.cursor").find {}`,
	"pb.State":          `require("pb").state()`,
	"skiplist":          `require "skiplist.c"()`,
	"tls.Context":       `require("ltls.c").newctx()`,
	"tls.Session":       `require("ltls.c").newtls("client", require("ltls.c").newctx(), "localhost")`,
}

// referenceSections returns the modules in their order, and the functions that each module and type is said to have.
func referenceSections(t *testing.T) (modules []string, functions map[string][]string) {
	pages, err := filepath.Glob(filepath.Join(projectRoot, "docs", "reference", "*.md"))
	require.NoError(t, err)
	functions = map[string][]string{}
	line := regexp.MustCompile(`(?m)^(?:## (.+)|### Type (\S+)|###+ \S+[.:](\w+)|.* has all of \[(\S+)\].*)$`)
	parents := map[string]string{}
	for _, page := range pages {
		text, err := os.ReadFile(page)
		require.NoError(t, err)
		section := ""
		for _, match := range line.FindAllStringSubmatch(string(text), -1) {
			switch {
			case match[3] != "":
				functions[section] = append(functions[section], match[3])
			case match[4] != "":
				parents[section] = match[4]
			default:
				if section = match[1] + match[2]; match[1] != "" && !strings.HasPrefix(section, "Globals") {
					modules = append(modules, section)
				}
			}
		}
	}
	for child, parent := range parents {
		functions[child] = slices.Compact(slices.Sorted(slices.Values(slices.Concat(functions[child], functions[parent]))))
	}
	require.Greater(t, len(modules), 60)
	return modules, functions
}

// builtInFunctions asks the binary for the public functions of modules and of the samples. A module that is a function is left out.
func builtInFunctions(t *testing.T, modules []string) map[string][]string {
	script := `local found = {}
local function list(name, holder)
	if type(holder) ~= "table" then return end
	found[name] = setmetatable({}, require("cjson").array_mt)
	for key, value in pairs(holder) do
		if type(value) == "function" and not key:find "^_" then table.insert(found[name], key) end
	end
end
`
	// Other modules add to skynet's table.
	script += `list("skynet", require "skynet")` + "\n" + `list("skynet.manager", require "skynet.manager")` + "\n"
	for _, module := range modules {
		script += fmt.Sprintf("if not found[%[1]q] then list(%[1]q, require %[1]q) end\n", module)
	}
	for name, sample := range samples {
		script += fmt.Sprintf("list(%q, getmetatable((%s)).__index)\n", name, sample)
	}
	var found map[string][]string
	got := succeed(t, project(t, files{"main.lua": script + `print(require("cjson").encode(found))`}), "main.lua")
	require.NoError(t, json.Unmarshal([]byte(got.stdout), &found))
	return found
}

func TestEveryBuiltInFunctionIsInTheReference(t *testing.T) {
	t.Parallel()
	modules, declared := referenceSections(t)
	found := builtInFunctions(t, modules)
	found["skynet.snax"] = append(found["skynet.snax"], "enablecluster") // only a snax service has it
	for name := range samples {
		assert.NotEmpty(t, found[name], name)
	}
	for name, functions := range found {
		assert.ElementsMatch(t, functions, declared[name], "%s: A is what it has, and B what lualib declares", name)
	}
}

// assertions returns the names that docs/testing.md and the reference give.
func assertions(t *testing.T) []string {
	names := []string{"are.equal", "are.same", "are.near", "are_not.equal", "is_not.same", "has_no.errors", "is.True"}
	for _, match := range regexp.MustCompile("`(?:assert\\.([\\w.]+)|(is_\\w+)`)").FindAllStringSubmatch(readPage(t, "docs/testing.md"), -1) {
		names = append(names, match[1]+match[2])
	}
	_, table, _ := strings.Cut(readPage(t, "docs/reference/testing.md"), "### Type luanet.Assert")
	for _, match := range regexp.MustCompile("`(\\w+)`").FindAllStringSubmatch(table, -1) {
		names = append(names, match[1])
	}
	require.Greater(t, len(names), 80)
	return names
}

func TestEveryDeclaredAssertionExists(t *testing.T) {
	t.Parallel()
	script := ""
	for _, name := range assertions(t) {
		script += "assert(assert." + name + ")\n"
	}
	assert.Contains(t, succeed(t, project(t, files{"all_test.lua": script}), "test").stdout, "1 passed")
}

func TestTheEditorFlagsTyposAndNothingElse(t *testing.T) {
	t.Parallel()
	if raceEnabled {
		t.Skip("the language server does the work, and the run without the race detector has it")
	}
	server := installed.Program(t, "lua-language-server")
	modules, _ := referenceSections(t)
	found := builtInFunctions(t, modules)
	source := []string{"print(assert.is_typo)", "print(assert.are.typo)", `print(assert(io.open "a").typo)`}
	for _, name := range assertions(t) {
		source = append(source, "print(assert."+name+")")
	}
	for _, module := range modules {
		if functions, isTable := found[module]; isTable {
			source = append(source, fmt.Sprintf("do local m = require %q", module), "print(m.typo) -- "+module)
			for _, name := range functions {
				source = append(source, "print(m."+name+") -- "+module)
			}
			source = append(source, "end")
		}
	}
	folder := t.TempDir()
	succeed(t, folder, "new", "game")
	folder = filepath.Join(folder, "game")
	files{"uses.lua": strings.Join(source, "\n")}.writeTo(t, folder)

	logs := t.TempDir()
	startCommand(t, exec.Command(server, "--check", folder, "--checklevel", "Warning", "--logpath", logs, "--check_format", "json")).wait()
	report, err := os.ReadFile(filepath.Join(logs, "check.json"))
	require.NoError(t, err)
	var warnings map[string][]struct {
		Message string
		Range   struct{ Start struct{ Line int } }
	}
	require.NoError(t, json.Unmarshal(report, &warnings))
	var flagged []string
	for file, list := range warnings {
		for _, warning := range list {
			if strings.HasSuffix(file, "/uses.lua") {
				flagged = append(flagged, source[warning.Range.Start.Line])
			} else {
				t.Errorf("%s:%d: %s", file, warning.Range.Start.Line+1, warning.Message)
			}
		}
	}
	assert.ElementsMatch(t, slices.DeleteFunc(source, func(line string) bool { return !strings.Contains(line, "typo") }), flagged)
}
