package host

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"

	lua "github.com/yuin/gopher-lua"

	"luanet/core"
	"luanet/luabind/internal/host/logging"
	"luanet/luabind/internal/host/pack"
	"luanet/luabind/internal/lua/vm"
)

// maxLogServiceLines may wait for a project's own log service. Further lines are counted and dropped.
const maxLogServiceLines = 100_000

type nodeLog struct {
	out *logging.Log
	// service is the handle of the project's own log service, or zero.
	service atomic.Uint32
	dropped atomic.Int64
}

func (n *Node) startLogger() error {
	kind := n.setting("logservice")
	if kind == "snlua" {
		return n.startLogService(strings.Fields(n.setting("logger")))
	}
	if kind != "" && kind != "logger" {
		n.Log(0, slog.LevelWarn, fmt.Sprintf("logservice = %q is a C service, so luanet writes the log itself", kind))
	}
	logger, err := n.Core.Spawn("logger", core.HandlerFunc(n.logMessage))
	if err == nil {
		n.Core.Bind(".logger", logger.Handle())
	}
	return err
}

func (n *Node) startLogService(command []string) error {
	if len(command) == 0 {
		return errors.New(`logservice = "snlua" needs logger to name a Lua service`)
	}
	s, err := n.launch(command[0], command[1:], true, 0)
	if err == nil {
		s.core.SetMailboxLimit(maxLogServiceLines)
		n.log.service.Store(uint32(s.handle))
		n.Core.Bind(".logger", s.handle)
	}
	return err
}

// logMessage serves programs that send to ".logger" themselves.
func (n *Node) logMessage(_ *core.Worker, m *core.Message) {
	switch {
	case m.Type() == core.TypeText:
		n.Log(m.Source, slog.LevelInfo, pack.Bytes(m.Payload, &n.pointers))
	case m.Type() == core.TypeSystem:
		n.log.out.Reopen()
	case m.IsRequest():
		n.Core.Fail(0, m.Source, m.Session, &core.Failure{Reason: "takes only text"})
	}
}

// ReopenLog opens the log file anew, after a tool has moved it away.
func (n *Node) ReopenLog() {
	n.log.out.Reopen()
	m := core.NewMessage(0, core.TypeSystem, 0, nil, 0)
	_ = n.Core.Send(core.Handle(n.log.service.Load()), &m) // most nodes have no log service
}

// Log writes a line, and never blocks.
func (n *Node) Log(source core.Handle, level slog.Level, text string) {
	name := ""
	if living := n.Core.Lookup(source); living != nil {
		name = living.Name()
	}
	n.write(logging.Entry{Source: source, Service: name, Level: level, Text: text}, nil)
}

// Logf writes a line in the service's name. Any goroutine may call it.
func (s *Service) Logf(level slog.Level, format string, args ...any) {
	if level >= s.node.options.LogLevel {
		s.node.write(logging.Entry{Source: s.handle, Service: s.Name(), Level: level, Text: fmt.Sprintf(format, args...)}, s)
	}
}

// write says in an error which of its kind the service is. s may be nil.
func (n *Node) write(entry logging.Entry, s *Service) {
	if entry.Level < n.options.LogLevel {
		return
	}
	entry.Time = n.Core.Time()
	if s != nil && entry.Level >= slog.LevelError {
		if entry.Args, entry.Names = s.Args(), s.Names(); len(entry.Args)+len(entry.Names) > 0 {
			entry.Label = s.Label()
		}
	}
	for _, passes := range n.On.Log.All() {
		if !passes(entry) {
			return
		}
	}
	// A log service's own lines would come back to it for ever.
	if to := core.Handle(n.log.service.Load()); to == 0 || to == entry.Source || !n.sendLine(to, entry) {
		n.log.out.Write(entry)
	}
}

// routineLevel keeps a script's own output from drowning in the node's routine.
func (n *Node) routineLevel() slog.Level {
	if n.options.Script != "" {
		return slog.LevelDebug
	}
	return slog.LevelInfo
}

// LoggedLevel returns level, or if the log leaves that out, the lowest that it keeps.
func (n *Node) LoggedLevel(level slog.Level) slog.Level { return max(level, n.options.LogLevel) }

// LogRoutine is part of stopping.Log.
func (n *Node) LogRoutine(text string) { n.Log(0, n.routineLevel(), text) }

// CloseLog is part of stopping.Log.
func (n *Node) CloseLog(ctx context.Context) { n.log.out.Close(ctx) }

// BypassLogService is part of stopping.Log.
func (n *Node) BypassLogService() { n.log.service.Store(0) }

// sendLine returns false if the log service is gone.
func (n *Node) sendLine(to core.Handle, entry logging.Entry) bool {
	send := func(text string) error {
		m := core.NewMessage(entry.Source, core.TypeText, 0, text, len(text))
		return n.Core.Send(to, &m)
	}
	if dropped := n.log.dropped.Swap(0); dropped > 0 && send(logging.DroppedText(int(dropped))) != nil {
		n.log.dropped.Add(dropped)
	}
	err := send(entry.Line())
	if errors.Is(err, core.ErrMailboxFull) {
		n.log.dropped.Add(1)
		return true
	}
	return err == nil
}

// skynetError joins its arguments with spaces. As in skynet, a table shows as its address.
func skynetError(L *lua.LState) int {
	if s := Of(L); slog.LevelInfo >= s.node.options.LogLevel {
		words := make([]string, L.GetTop())
		for i := range words {
			words[i] = vm.Display(L, vm.Arg(L, i+1))
		}
		s.Logf(slog.LevelInfo, "%s", strings.Join(words, " "))
	}
	return 0
}
