package host

import (
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"

	lua "github.com/yuin/gopher-lua"

	"luanet/core"
	"luanet/luabind/internal/host/stopping"
	"luanet/luabind/internal/lua/vm"
)

// standing is what decides a service's place in an orderly stop. Any goroutine may read it.
type standing struct {
	// uses are the unique services that it has looked up, and userKinds what has looked it up. Guarded by control.mu.
	uses      []core.Handle
	userKinds []string
	launcher  core.Handle
	// stopHooks and drainHooks have yet to finish. finished counts the stop hooks once all have.
	stopHooks, drainHooks, finished atomic.Int32
	// settledAt is the count of its messages when it last settled.
	settledAt                    atomic.Uint64
	draining, watched, unreached atomic.Bool
	// saving is set when its first stop hook begins.
	saving atomic.Bool
	// parks is true if it had a parked request when the stop last looked.
	parks atomic.Bool
	// repeating keeps repeatHooks from going round a cycle.
	repeating              atomic.Bool
	unique, onDemand, late bool
}

// mostUserKinds bounds what a service remembers where names are made up as the program runs.
const mostUserKinds = 256

// uniqueKeepers launch the services that others look up by name.
var uniqueKeepers = []string{"service_mgr", "service_provider"}

// hostsOfKinds run code that their first argument names.
var hostsOfKinds = []string{"snaxd", "service_cell"}

// launcherOf returns the service for which s is launching one.
func (s *Service) launcherOf() core.Handle {
	if s.launch.system && s.running != nil && s.running.duty.handler {
		return s.running.duty.source
	}
	return s.handle
}

func (s *Service) noteLauncher(h core.Handle) {
	launcher := s.node.LuaService(h)
	s.standing.launcher, s.standing.late = h, s.node.Stopping.Begun()
	select {
	case <-s.node.started:
		s.standing.onDemand = true
	default:
	}
	s.standing.unique = launcher != nil && launcher.launch.system && slices.Contains(uniqueKeepers, launcher.Name())
}

func (s *Service) kind() string {
	if slices.Contains(hostsOfKinds, s.Name()) && len(s.launch.args) > 0 {
		return s.Name() + " " + s.launch.args[0]
	}
	return s.Name()
}

func (h *handler) Traits() stopping.Traits {
	s, own := (*Service)(h), &h.standing
	s.control.mu.Lock()
	uses, userKinds := own.uses, own.userKinds
	s.control.mu.Unlock()
	traits := stopping.Traits{
		Kind: s.kind(), Uses: uses, UserKinds: userKinds, Launcher: own.launcher,
		StopHooks: int(own.stopHooks.Load()), DrainHooks: int(own.drainHooks.Load()),
		Serves: !own.unreached.Load(), Start: s.launch.isStart, Unique: own.unique, OnDemand: own.onDemand, Late: own.late,
	}
	if monitor := core.Handle(s.node.exitMonitor.Load()); !own.unique {
		traits.ExitsEarly = own.watched.Load() || monitor != 0 && monitor != s.handle
	}
	for _, arg := range s.launch.args {
		if strings.ContainsAny(arg[:min(len(arg), 1)], ".:123456789") {
			traits.Mentions = append(traits.Mentions, s.node.Resolve(arg))
		}
	}
	return traits
}

// noteServing looks whether other services can reach this one's code.
func (s *Service) noteServing() {
	serves := s.rare.callback != nil || s.rare.unknownRequest != nil || slices.ContainsFunc(s.protocols, func(p *protocol) bool {
		return p.id != core.TypeDebug && p.id != core.TypeSocket && p.field("dispatch") != lua.LNil
	})
	// One that is starting may yet set a handler.
	serves = serves || !s.launch.isStart && (!s.launch.initialized || s.launch.task != nil)
	if s.standing.unreached.Swap(!serves) == serves {
		s.node.Stopping.Changed()
	}
}

// Use makes the stop hooks of one service run before those of another. Any goroutine may call it.
func (n *Node) Use(user, used core.Handle) {
	s, other := n.LuaService(user), n.LuaService(used)
	if s == nil || other == nil || s == other {
		return
	}
	s.control.mu.Lock()
	known := slices.Contains(s.standing.uses, used)
	if !known {
		s.standing.uses = append(s.standing.uses, used)
	}
	s.control.mu.Unlock()
	if known {
		return
	}
	other.control.mu.Lock()
	if kinds, kind := other.standing.userKinds, s.kind(); len(kinds) < mostUserKinds && !slices.Contains(kinds, kind) {
		other.standing.userKinds = append(kinds, kind)
	}
	other.control.mu.Unlock()
	other.repeatHooks(s)
	n.Stopping.Changed()
}

// repeatHooks is for a use that shows only after the hooks have run. What the user hands over would else go unsaved.
func (s *Service) repeatHooks(user *Service) {
	finished := s.standing.finished.Swap(0)
	if finished == 0 && s.standing.stopHooks.Load() > 0 || !s.node.Stopping.ShutOut() || !s.standing.repeating.CompareAndSwap(false, true) {
		return
	}
	defer s.standing.repeating.Store(false)
	if finished > 0 {
		s.Logf(slog.LevelWarn, "the on_stop functions of %s will run again, since service %s uses it after they ran; "+
			"look it up before the stop to avoid that", s.Name(), user)
		s.standing.stopHooks.Add(finished)
		s.Post(func(s *Service) { s.rare.stop.hooks.next = 0 })
	}
	for _, h := range (*handler)(s).Traits().Uses {
		if other := s.node.LuaService(h); other != nil {
			other.repeatHooks(s)
		}
	}
}

// coreUse(user, used) is Node.Use.
func coreUse(L *lua.LState) int {
	if source, _ := vm.ToInteger(vm.Arg(L, 1)); source != 0 {
		Of(L).node.Use(core.Handle(source), CheckHandle(L, 2))
	}
	return 0
}
