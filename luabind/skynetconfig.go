package luabind

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/host/packed"
	"luanet/luabind/internal/lua/stdlib"
	"luanet/luabind/internal/lua/vm"
)

// maxIncludeDepth ends a file that includes itself.
const maxIncludeDepth = 32

var variableReference = regexp.MustCompile(`\$\w+`)

// skynetDefaults are the values that skynet assumes.
var skynetDefaults = map[string]string{
	"thread": "8", "harbor": "1", "bootstrap": "snlua bootstrap", "logservice": "logger", "start": "main",
	"luaservice": "./service/?.lua", "lua_path": "./lualib/?.lua;./lualib/?/init.lua", "lua_cpath": "./luaclib/?.so",
}

// skynetKeys are the settings that a skynet config can make. Any other global is the project's
// own, even if luanet has a setting of that name: many projects have their own log_level.
var skynetKeys = []string{
	"thread", "harbor", "start", "bootstrap", "preload", "lualoader", "luaservice", "lua_path", "snax", "logger", "logservice", "logpath",
}

// ReadSkynet sets what skynet's own config file names, and selects skynet's defaults.
// As in skynet, paths in it are relative to the current folder.
func (c *Config) ReadSkynet(path string) error {
	env, err := runSkynetConfig(path)
	if err != nil {
		return err
	}
	for key, value := range skynetDefaults {
		env[key] = cmp.Or(env[key], value)
	}
	for _, key := range skynetKeys {
		if value, ok := env[key]; ok {
			if err := c.Set(key, value); err != nil {
				return fmt.Errorf("%s: %s: %w", path, key, err)
			}
		}
	}
	for key, value := range env {
		putText(&c.Env, key, value)
	}
	c.fromSkynet = true
	return nil
}

func runSkynetConfig(path string) (map[string]string, error) {
	pool := &vm.Pool{}
	defer func() { _ = pool.Close() }()
	rt := vm.NewRuntime(nil, pool)
	defer rt.Close()
	stdlib.Open(rt, &stdlib.Options{})
	reader := configReader{globals: vm.NewTable(0, 0)}
	if err := rt.Do(func(L *lua.LState) {
		vm.SetString(reader.globals, "include", vm.Function("include", func(L *lua.LState) int {
			reader.include(L, vm.CheckString(L, 1))
			return 0
		}))
		reader.include(L, path)
	}); err != nil {
		return nil, errors.New(err.Error())
	}
	env := map[string]string{}
	var err error
	vm.ForEach(reader.globals, func(key, value lua.LValue) {
		if text, ok := vm.ToString(value); ok {
			env[key.String()] = text
		} else if value.Type() == lua.LTBool {
			env[key.String()] = value.String()
		} else if key != lua.LString("include") {
			err = fmt.Errorf("%s: %s must be a string, a number or a boolean, not a %s", path, key, vm.TypeName(value))
		}
	})
	return env, err
}

type configReader struct {
	globals *lua.LTable
	folder  string
	depth   int
}

func (r *configReader) include(L *lua.LState, path string) {
	if !filepath.IsAbs(path) {
		path = filepath.Join(r.folder, path)
	}
	if r.depth++; r.depth > maxIncludeDepth {
		vm.Raise(L, "include nests deeper than %d files", maxIncludeDepth)
	}
	source, err := readConfigFile(path)
	if err != nil {
		vm.Raise(L, "%v", err)
	}
	proto, err := stdlib.CompileChunk(expandVariables(source, path), "@"+path)
	if err != nil {
		vm.Throw(lua.LString(err.Error()))
	}
	outer := r.folder
	r.folder = filepath.Dir(path)
	vm.Apply(L, proto.Instantiate(r.globals))
	r.folder, r.depth = outer, r.depth-1
}

func expandVariables(source, path string) string {
	lines := strings.Split(source, "\n")
	for i, line := range lines {
		lines[i] = variableReference.ReplaceAllStringFunc(line, func(reference string) string {
			value, ok := os.LookupEnv(reference[1:])
			if !ok {
				vm.Throw(lua.LString(fmt.Sprintf("%s:%d: os.getenv() failed: %s is not set", path, i+1, reference[1:])))
			}
			return value
		})
	}
	return strings.Join(lines, "\n")
}

var (
	skynetKeyLine = regexp.MustCompile(`(?m)^\W*?(include\s*[("']|(luaservice|lua_path|lualoader|bootstrap|cpath)\s*=)`)
	lineComment   = regexp.MustCompile(`--.*`)
	callsRequire  = regexp.MustCompile(`\brequire\b`)
)

// IsSkynetConfig tells skynet's config file from a script. A script ends in .lua or
// opens with #!, but many a config is named config.lua, so those are told by what they set.
func IsSkynetConfig(path string) (bool, error) {
	if info, err := packed.Stat(path); err != nil {
		return false, err
	} else if info.IsDir() {
		return false, fmt.Errorf("%s is a folder: name a script or a config file in it", path)
	} else if !info.Mode().IsRegular() || info.Size() > maxConfigBytes {
		// A pipe can be read once only.
		return !strings.EqualFold(filepath.Ext(path), ".lua"), nil
	}
	text, err := readConfigFile(path)
	switch strings.ToLower(filepath.Ext(path)) {
	case ".toml":
		return false, fmt.Errorf("%s holds settings: name the script, and pass this file with --config", path)
	case ".lua":
		code := lineComment.ReplaceAllString(strings.ReplaceAll(text, "\r", "\n"), "")
		return skynetKeyLine.MatchString(code) && !callsRequire.MatchString(code), err
	}
	return !strings.HasPrefix(text, "#!"), err
}
