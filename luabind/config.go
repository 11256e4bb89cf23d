package luabind

import (
	"cmp"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"luanet/core"
	"luanet/luabind/internal/tool/debugger"
)

// MaxThreads bounds Config.Thread.
const MaxThreads = 1024

// A Config says how to run a node. The zero value of each field is its default.
// docs/settings.md describes the settings, by the names in the tags.
type Config struct {
	// Script is the file of the start service, and Args are its arguments. Services
	// and modules are found beside it. Without a Script, Start names the service.
	// With neither, the node runs until it is stopped.
	Script string   `toml:"-"`
	Args   []string `toml:"-"`
	// Dir is where services and modules are found when there is no Script.
	Dir string `toml:"-"`
	// Modules and Services are written in Go. Lua code requires a module by its key, and calls a service as ".key".
	Modules  map[string]Module  `toml:"-"`
	Services map[string]Handler `toml:"-"`
	// GopherModules are loaders that were written for gopher-lua, as for LState.PreloadModule.
	GopherModules map[string]lua.LGFunction `toml:"-"`
	// Env holds the project's own keys for skynet.getenv.
	Env map[string]string `toml:"env"`

	Thread     int    `toml:"thread" most:"1024"`
	Harbor     int    `toml:"harbor" most:"255"`
	Start      string `toml:"start"`
	Bootstrap  string `toml:"bootstrap"`
	Preload    string `toml:"preload" path:"true"`
	LuaLoader  string `toml:"lualoader" path:"true"`
	LuaService string `toml:"luaservice" path:"true"`
	LuaPath    string `toml:"lua_path" path:"true"`
	Snax       string `toml:"snax" path:"true"`

	Logger     string     `toml:"logger"`
	LogService string     `toml:"logservice"`
	LogPath    string     `toml:"logpath" path:"true"`
	LogLevel   slog.Level `toml:"log_level"`
	LogFormat  LogFormat  `toml:"log_format"`
	LogTime    bool       `toml:"log_time"`

	CallTimeout  Duration `toml:"call_timeout"`
	HandlerLimit Duration `toml:"handler_limit"`
	StopTimeout  Duration `toml:"stop_timeout"`
	MemoryLimit  Size     `toml:"memory_limit"`
	MailboxLimit int      `toml:"mailbox_limit"`
	WriteLimit   Size     `toml:"write_limit"`
	ReusePort    bool     `toml:"reuse_port"`

	CertFile string `toml:"certfile" path:"true"`
	KeyFile  string `toml:"keyfile" path:"true"`
	CAFile   string `toml:"cafile" path:"true"`

	Admin      string `toml:"admin"`
	AdminToken string `toml:"admin_token"`
	// Debug lets whoever may use the admin port run code in services, and attach a debugger.
	Debug bool `toml:"debug" getenv:"-"`
	// Profile names a file for a profile of the whole run.
	Profile string `toml:"-"`

	Cluster ClusterConfig `toml:"cluster" path:"true"`
	Entity  EntityConfig  `toml:"entity"`

	// Watch reloads each file when it is saved.
	Watch bool `toml:"-"`

	// A nil Stdin is empty, and a nil Stdout or Stderr is the process's.
	// socket.stdin and socket.bind name descriptors, so they always use the process's.
	Stdin          io.Reader `toml:"-"`
	Stdout, Stderr io.Writer `toml:"-"`

	// fromSkynet selects skynet's defaults.
	prelude    []string // the code of -e
	fromSkynet bool
	editor     *debugger.Session
	// onlyKeys, unless nil, are the settings that will be used. The others may name variables that are not set.
	onlyKeys []string
}

// ignoredKeys are skynet's settings that mean nothing here, each with the reason.
var ignoredKeys = map[string]string{
	"daemon":    "run luanet under a service manager",
	"cpath":     "luanet loads no C services",
	"enablessl": "TLS is always built in",
	"profile":   "handlers are always timed",
	"address":   "nodes find each other through etcd",
	"master":    "nodes find each other through etcd",
}

// otherSkynetKeys are only passed on to skynet.getenv.
var otherSkynetKeys = []string{"lua_cpath", "standalone", "snax_interface_g", "tls_verify"}

// searchPath lists the places beside a script, and the folder of that name.
func searchPath(root, folder string) string {
	var templates []string
	for _, place := range []string{"", folder} {
		for _, file := range []string{"?.lua", "?/init.lua"} {
			templates = append(templates, filepath.Join(root, place, file))
		}
	}
	return strings.Join(templates, ";")
}

// environment returns what skynet.getenv sees, with services and modules found in each of roots.
func (c *Config) environment(roots ...string) map[string]string {
	env := map[string]string{}
	maps.Copy(env, c.Env)
	for key, field := range settingsOf(reflect.ValueOf(c).Elem()) {
		if kind := field.value.Kind(); !field.value.IsZero() && kind != reflect.Map && kind != reflect.Struct && field.tag.Get("getenv") != "-" {
			env[key] = fmt.Sprint(field.value)
		}
	}
	env["thread"], env["harbor"] = strconv.Itoa(cmp.Or(c.Thread, core.DefaultWorkers())), strconv.Itoa(c.Harbor)
	if c.Cluster.File != "" {
		env["cluster"] = c.Cluster.File
	}
	if c.Harbor == 0 {
		env["standalone"] = cmp.Or(env["standalone"], "true")
	}
	if c.fromSkynet {
		return env
	}
	for _, root := range roots {
		for key, folder := range map[string]string{"luaservice": "service", "snax": "service", "lua_path": "lualib"} {
			env[key] = strings.TrimPrefix(env[key]+";"+searchPath(root, folder), ";")
		}
	}
	if c.Script != "" {
		env["start"] = strings.Join(strings.Fields(strings.TrimSuffix(filepath.Base(c.Script), ".lua")), "_")
	} else if c.Start == "" {
		env["start"] = "luanet_idle"
	}
	return env
}
