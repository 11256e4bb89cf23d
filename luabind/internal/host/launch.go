package host

import (
	"cmp"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync/atomic"

	lua "github.com/yuin/gopher-lua"

	"luanet/core"
	"luanet/luabind/internal/host/pack"
	"luanet/luabind/internal/lua/stdlib"
	"luanet/luabind/internal/lua/sweep"
	"luanet/luabind/internal/lua/vm"
)

// systemServices do not keep a node running, and are the last to stop.
var systemServices = []string{
	"bootstrap", "launcher", "service_mgr", "cdummy", "cmaster", "cslave", "datacenterd",
	"multicastd", "service_provider", "sharedatad", "clusterd", "clustersender",
}

type launchState struct {
	args []string
	path atomic.Pointer[string]
	// task runs the main chunk, and later the start function. If it raises, the launch has failed.
	task *task
	// inits wait for the start function.
	inits []lua.LValue
	// started is set by skynet.start, and initialized once the inits have run.
	started, initialized bool
	isStart, system      bool
	ward                 *ward
}

// Boot launches the logger and the bootstrap service.
func (n *Node) Boot() error {
	if err := n.startLogger(); err != nil {
		return err
	}
	words := strings.Fields(cmp.Or(n.setting("bootstrap"), "snlua bootstrap"))
	if len(words) < 2 || words[0] != "snlua" {
		return fmt.Errorf("bootstrap = %q: write \"snlua NAME\", since luanet runs no C services", n.setting("bootstrap"))
	}
	_, err := n.Launch(words[1], words[2:])
	return err
}

// Launch starts a Lua service, and does not wait for it.
func (n *Node) Launch(name string, args []string) (*Service, error) {
	return n.launch(name, args, slices.Contains(systemServices, name), 0)
}

func (n *Node) launch(name string, args []string, system bool, launcher core.Handle) (*Service, error) {
	return n.spawn(name, args, system, launcher, nil)
}

func (n *Node) spawn(name string, args []string, system bool, launcher core.Handle, w *ward) (*Service, error) {
	s := &Service{node: n, launch: launchState{args: args, system: system, ward: w}}
	s.rt = vm.NewRuntime(s, nil)
	s.noteLauncher(launcher)
	if start := strings.Fields(n.setting("start")); !system && w == nil && (len(start) == 0 || start[0] == name) {
		s.launch.isStart = n.startLaunched.CompareAndSwap(false, true)
	}
	if s.launch.isStart && n.options.Script != "" {
		s.launch.args = n.options.Args
	}
	s.control.opening.Lock()
	defer s.control.opening.Unlock()
	if _, err := n.Core.Spawn(name, (*handler)(s)); err != nil {
		return nil, err
	}
	if system {
		s.core.SetMailboxLimit(0)
	} else {
		n.userServices.Add(1)
	}
	n.Stopping.Changed()
	s.Logf(n.routineLevel(), "LAUNCH snlua %s", strings.Join(append([]string{name}, args...), " "))
	s.post((*Service).open)
	return s, nil
}

// Args returns what the service was launched with. Any goroutine may call it.
func (s *Service) Args() []string { return s.launch.args }

// IsSystem reports whether the node started the service for its own needs. Any goroutine may call it.
func (s *Service) IsSystem() bool { return s.launch.system }

// open runs the main chunk. As in skynet, its forks wait for the first message.
func (s *Service) open() {
	stdlib.Open(s.rt, &s.node.library)
	s.meter = sweep.Of(s.rt)
	s.meter.OnError = func(err *vm.Error) { s.Logf(slog.LevelWarn, "error in __gc: %v", err) }
	s.setMemoryLimit(s.node.options.MemoryLimit)
	for _, opened := range s.node.On.Open.All() {
		opened(s)
	}
	t := s.newTask(runChunk)
	t.thread.Escape().Main = true
	s.launch.task = t
	if s.resume(t); t.thread.Status() == vm.Suspended {
		s.runReady()
	}
}

var runChunk = vm.Operator("launch", func(L *lua.LState) int {
	s := Of(L)
	args := make([]lua.LValue, len(s.launch.args))
	for i, arg := range s.launch.args {
		args[i] = lua.LString(arg)
	}
	if s.launch.isStart && s.node.options.Script != "" {
		list := vm.NewList(slices.Clone(args))
		vm.SetInt(list, 0, lua.LString(s.node.options.Script))
		command := []string{os.Args[0]}
		for _, source := range s.node.options.Prelude {
			command = append(command, "-e", source)
		}
		for i, word := range command {
			vm.SetInt(list, int64(i-len(command)), lua.LString(word))
		}
		vm.SetString(s.rt.Globals, "arg", list)
		for _, source := range s.node.options.Prelude {
			proto, err := stdlib.CompileChunk(source, "=(command line)")
			if err != nil {
				vm.Throw(lua.LString(err.Error()))
			}
			vm.Apply(L, proto.Instantiate(s.rt.Globals))
		}
	}
	return s.runMain(L, args, afterChunk)
})

func afterChunk(L *lua.LState) int {
	s := Of(L)
	if s.launch.task == s.running {
		s.launch.task = nil
	}
	switch {
	case s.launch.started:
	case s.launch.isStart:
		s.reportStarted()
		s.node.Stopping.Stop(0)
	case s.launch.ward != nil:
		s.launch.task = s.running
		vm.Throw(lua.LString(s.Path() + " did not call skynet.start"))
	default:
		s.Logf(slog.LevelWarn, "%s did not call skynet.start, so skynet.newservice goes on waiting for it", cmp.Or(s.Path(), s.Name()))
	}
	return 0
}

func skynetStart(L *lua.LState) int {
	s := Of(L)
	t := s.newTask(initService)
	t.args = []lua.LValue{checkCallable(L, 1)}
	s.launch.started = true
	s.startTimer(t, 0)
	return 0
}

var initService = vm.Function("skynet.init_service", func(L *lua.LState) int {
	s := Of(L)
	s.launch.task = s.running
	s.runInits(L)
	L.Push(vm.Arg(L, 1))
	return vm.CallThen(L, 0, afterStart)
})

func afterStart(L *lua.LState) int {
	s := Of(L)
	if s.launch.task = nil; s.launch.isStart {
		for _, started := range s.node.On.Started.All() {
			started()
		}
	}
	s.reportStarted()
	return 0
}

func (s *Service) reportStarted() {
	if s.launch.ward != nil {
		s.wardStarted()
		return
	}
	s.tellLauncher("LAUNCHOK")
	if s.launch.isStart {
		s.node.startedOnce.Do(func() { close(s.node.started) })
	}
}

// Started is closed when the start service's start function has returned.
func (n *Node) Started() <-chan struct{} { return n.started }

// Path returns the file that the service was launched from, or "" before it is found. Any goroutine may call it.
func (s *Service) Path() string {
	if path := s.launch.path.Load(); path != nil {
		return *path
	}
	return ""
}

func (s *Service) runInits(L *lua.LState) {
	for i := 0; i < len(s.launch.inits); i++ {
		vm.Apply(L, s.launch.inits[i])
	}
	s.launch.inits, s.launch.initialized = nil, true
}

func (s *Service) launchFailed(fault *Fault) {
	s.launch.task = nil
	// A node that is stopping anyway makes launches fail.
	if (s.launch.isStart || s.launch.system) && !s.node.Stopping.Begun() {
		s.node.Stopping.Abort(1, fmt.Errorf("cannot start %s: %w", s.Name(), fault))
	}
	if s.launch.ward != nil {
		s.launch.ward.cause = clip(fault.Text, maxReasonBytes)
	}
	s.tellLauncher("ERROR", lua.LString(fmt.Sprintf("cannot start %s: %s", s.Name(), clip(fault.Text, maxReasonBytes))))
	s.exited = true
	s.node.retire(s.handle)
}

func (s *Service) tellLauncher(command string, args ...lua.LValue) {
	s.node.tellLauncher(s.handle, command, args...)
}

func (n *Node) tellLauncher(source core.Handle, command string, args ...lua.LValue) {
	values := &pack.Values{}
	size, _ := values.Snapshot(append([]lua.LValue{lua.LString(command)}, args...))
	m := core.NewMessage(source, core.TypeLua, 0, values, size)
	_ = n.Core.Send(n.Core.Resolve(".launcher"), &m) // a node may run without a launcher
}

// coreLaunch(name, args...) returns the handle, or nil and a reason.
func coreLaunch(L *lua.LState) int {
	args := make([]string, L.GetTop()-1)
	for i := range args {
		args[i] = vm.CheckString(L, i+2)
	}
	launcher, name := Of(L), vm.CheckString(L, 1)
	s, err := launcher.node.launch(name, args, slices.Contains(systemServices, name), launcher.launcherOf())
	if err != nil {
		return vm.Return(L, lua.LNil, lua.LString(err.Error()))
	}
	return returnHandle(L, s.handle)
}
