package luabind

import (
	"context"
	"fmt"
	"log/slog"
	"slices"

	lua "github.com/yuin/gopher-lua"

	"luanet/core"
	"luanet/luabind/internal/host"
	"luanet/luabind/internal/host/pack"
	"luanet/luabind/internal/lua/vm"
)

// A Func is a Go function that Lua code calls. An error or a panic raises in the caller.
// It holds up the calling service while it runs, and several services may be in it at once.
type Func func(args ...any) ([]any, error)

// A Module is a Lua module written in Go: its functions by name.
type Module map[string]Func

func (m Module) opener(name string) lua.LGFunction {
	library := &vm.Library{Name: name, Functions: vm.Functions{}}
	for key, fn := range m {
		library.Functions[key] = func(L *lua.LState) int {
			results, err := fn(toGoList(L, slices.Clone(vm.Args(L)), 0)...)
			if err != nil {
				vm.Raise(L, "%v", err)
			}
			return pushFromGo(L, results)
		}
	}
	return host.Opener(library)
}

// A Handler is a service written in Go. It gets the values of each "lua" message, one message at
// a time, and may block. Its results are the reply; an error or a panic fails the call.
// ctx ends when the node has stopped waiting for its services.
type Handler func(ctx context.Context, args ...any) ([]any, error)

type goService struct {
	node    *host.Node
	self    *core.Service
	handler Handler
}

// lifetime ends with the node's services.
type lifetime struct {
	context.Context
	cancel context.CancelFunc
}

func (l *lifetime) Stop(context.Context) { l.cancel() }

var lifetimes = host.Part[lifetime]{New: func(node *host.Node) *lifetime {
	l := &lifetime{}
	l.Context, l.cancel = context.WithCancel(context.Background())
	node.Stopping.Flushers.Add(l)
	return l
}}

// AddService starts a service that Lua code reaches as ".name". It does not keep the node running.
// In an orderly stop it ends after the Lua services, so their on_stop functions may call it.
func (n *Node) AddService(name string, handler Handler) error {
	lifetimes.Of(n.host)
	spawned, err := n.host.Core.Spawn(name, &goService{node: n.host, handler: handler})
	if err != nil {
		return err
	}
	if !n.host.Core.Bind("."+name, spawned.Handle()) {
		n.host.Core.Retire(spawned.Handle())
		return fmt.Errorf("the name .%s is taken", name)
	}
	return nil
}

func (s *goService) Attach(self *core.Service) { s.self = self }

// endOfMail follows what was in the mailbox when an orderly stop came.
type endOfMail struct{}

var _ core.OrderlyHandler = (*goService)(nil)

func (s *goService) StopInOrder() {
	m := core.NewMessage(0, core.TypeSystem, 0, endOfMail{}, 0)
	_ = s.node.Core.Send(s.self.Handle(), &m) // Lua code may have killed it
}

func (s *goService) Handle(w *core.Worker, m *core.Message) {
	if _, last := m.Payload.(endOfMail); last {
		s.node.Core.Retire(s.self.Handle())
		return
	}
	if m.Type() != core.TypeLua {
		s.fail(m, "takes only lua messages")
		return
	}
	data, err := s.serve(w, m)
	if err != nil {
		s.node.Log(s.self.Handle(), slog.LevelError, err.Error())
		s.fail(m, "raised an error: "+err.Error())
	} else if m.IsRequest() {
		reply := core.NewMessage(s.self.Handle(), core.TypeResponse, m.Session, data, len(data))
		_ = w.Send(m.Source, &reply) // the caller may be gone
	}
}

func (s *goService) serve(w *core.Worker, m *core.Message) (string, error) {
	values, err := decode(pack.Bytes(m.Payload, s.node.Pointers()))
	if err != nil {
		return "", err
	}
	if w.Block(func() { values, err = s.handler(lifetimes.Of(s.node), values...) }); err != nil {
		return "", err
	}
	return encode(values)
}

func (s *goService) fail(m *core.Message, reason string) {
	if m.IsRequest() {
		s.node.Core.Fail(s.self.Handle(), m.Source, m.Session, &core.Failure{Reason: reason, Callee: s.self.String()})
	}
}
