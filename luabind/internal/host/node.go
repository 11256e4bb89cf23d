// Package host runs Lua services on a core node.
//
// A service has one Lua runtime. Each message resumes the task that waits for its
// session (session.go) or starts a new one (dispatch.go). Then the tasks that this
// made ready run, in skynet's order (task.go), and only then comes the next message.
//
// A Service's methods are for the code that it is running, unless they say otherwise.
// Other goroutines reach it through control.go.
package host

import (
	"cmp"
	"io"
	"io/fs"
	"log/slog"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	lua "github.com/yuin/gopher-lua"

	"luanet/core"
	"luanet/luabind/internal/host/code"
	"luanet/luabind/internal/host/logging"
	"luanet/luabind/internal/host/pack"
	"luanet/luabind/internal/host/stopping"
	"luanet/luabind/internal/lua/stdlib"
	"luanet/luabind/internal/lua/vm"
)

// defaultStopTimeout is how long an orderly stop may take, unless Options says otherwise.
const defaultStopTimeout = 30 * time.Second

// Options configure a node.
type Options struct {
	Core core.Options
	// Env is what skynet.getenv sees. The node reads skynet's own keys from it too.
	Env map[string]string
	// Script, unless empty, is the file of the start service, and Args are its arguments.
	Script string
	Args   []string
	// Prelude is Lua source that runs before the Script, piece by piece.
	Prelude []string
	// Lualib and Services hold the built-in Lua files, and Modules open the ones written in Go.
	Lualib, Services fs.FS
	Modules          map[string]lua.LGFunction

	Log            logging.Options
	LogLevel       slog.Level
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Seed gives each service's math.random its first seed. Nil picks one at random.
	Seed func() uint64

	// A zero CallTimeout, HandlerLimit or MemoryLimit is no limit.
	CallTimeout, HandlerLimit, StopTimeout time.Duration
	MemoryLimit                            int64
}

// A Node is a core node with Lua services. Any goroutine may call its methods.
type Node struct {
	Core     *core.Node
	Code     *code.Cache
	On       Events
	Stopping *stopping.Sequence

	options  Options
	library  stdlib.Options
	pointers pack.Pointers
	log      nodeLog
	repeats  repeats
	parts    sync.Map // *Part[T] to func() *T
	// started is closed when the start service has started.
	started     chan struct{}
	startedOnce sync.Once

	envMu sync.RWMutex
	env   map[string]string

	// userServices counts those that keep the node running.
	userServices  atomic.Int64
	startLaunched atomic.Bool
	exitMonitor   atomic.Uint32
}

// NewNode returns a node with no services. Modules and tools attach to it, and then Boot starts it.
func NewNode(options Options) (*Node, error) {
	if err := vm.CheckLibrary(); err != nil {
		return nil, err
	}
	log, err := logging.Open(options.Log)
	if err != nil {
		return nil, err
	}
	options.StopTimeout = cmp.Or(options.StopTimeout, defaultStopTimeout)
	n := &Node{options: options, env: map[string]string{}, started: make(chan struct{})}
	maps.Copy(n.env, options.Env)
	n.log.out = log
	n.Code = &code.Cache{Lualib: options.Lualib, Services: options.Services, Modules: maps.Clone(hostModules)}
	n.Code.ServicePath, n.Code.ModulePath = n.env["luaservice"], n.env["lua_path"]
	n.Code.Log = func(level slog.Level, text string) { n.Log(0, level, text) }
	maps.Copy(n.Code.Modules, options.Modules)
	n.library = stdlib.Options{
		Stdin: options.Stdin, Stdout: options.Stdout, Stderr: options.Stderr, Seed: options.Seed,
		Path: n.env["lua_path"], CPath: n.env["lua_cpath"],
		LoadFile: loadFile, Searcher: searchModule, Require: require, Exit: osExit,
	}
	options.Core.Log = n.Log
	n.Core = core.NewNode(options.Core)
	n.Stopping = stopping.New(n.Core, options.StopTimeout, n)
	n.repeats.node, n.repeats.seen = n, map[faultKey]*repeat{}
	n.Stopping.Closers.Add(&n.repeats)
	return n, nil
}

// Pointers returns the node's table of light userdata that travel as bytes.
func (n *Node) Pointers() *pack.Pointers { return &n.pointers }

// Getenv returns a value of the node's environment.
func (n *Node) Getenv(key string) (value string, ok bool) {
	n.envMu.RLock()
	defer n.envMu.RUnlock()
	value, ok = n.env[key]
	return value, ok
}

// Setenv adds a value to the environment. It returns false if the key exists.
func (n *Node) Setenv(key, value string) bool {
	n.envMu.Lock()
	defer n.envMu.Unlock()
	_, exists := n.env[key]
	if !exists {
		n.env[key] = value
	}
	return !exists
}

func (n *Node) setting(key string) string {
	value, _ := n.Getenv(key)
	return value
}

// LuaService returns the living Lua service with that handle, or nil.
func (n *Node) LuaService(h core.Handle) *Service { return luaService(n.Core.Lookup(h)) }

// LuaServices returns the living Lua services, oldest first.
func (n *Node) LuaServices() []*Service {
	var services []*Service
	for _, living := range n.Core.Services() {
		if s := luaService(living); s != nil {
			services = append(services, s)
		}
	}
	return services
}

func luaService(living *core.Service) *Service {
	if living == nil {
		return nil
	}
	h, _ := living.Handler().(*handler)
	return (*Service)(h)
}
