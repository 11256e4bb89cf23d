package luabind

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"

	"luanet/core"
	"luanet/luabind/internal/host"
	"luanet/luabind/internal/host/pack"
)

// ErrStopped is returned by a call that the end of the node has cut short.
var ErrStopped = errors.New("the node has stopped")

// A caller is the service that Go code sends as, and that takes its replies.
type caller struct {
	node *host.Node

	mu      sync.Mutex
	handle  core.Handle
	session int32
	waiting map[int32]chan core.Message
}

func (c *caller) Handle(_ *core.Worker, m *core.Message) {
	if m.IsRequest() {
		c.node.Core.Fail(0, m.Source, m.Session, &core.Failure{Reason: "is a Go caller, and takes no requests"})
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if reply := c.waiting[m.Session]; reply != nil && (m.Type() == core.TypeResponse || m.Type() == core.TypeError) {
		delete(c.waiting, m.Session)
		reply <- *m
	}
}

// begin returns the source and the session of a message. Without a reply channel the session is zero.
func (c *caller) begin(reply chan core.Message) (core.Handle, int32, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.handle == 0 {
		spawned, err := c.node.Core.Spawn("go", c)
		if err != nil {
			return 0, 0, ErrStopped
		}
		c.handle, c.waiting = spawned.Handle(), map[int32]chan core.Message{}
	}
	if reply == nil {
		return c.handle, 0, nil
	}
	for c.session = c.session%math.MaxInt32 + 1; c.waiting[c.session] != nil; {
		c.session = c.session%math.MaxInt32 + 1
	}
	c.waiting[c.session] = reply
	return c.handle, c.session, nil
}

func (c *caller) forget(session int32) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.waiting, session)
}

// resolve gives the start service time to bind a name.
func (n *Node) resolve(ctx context.Context, address string) (core.Handle, error) {
	if handle := n.host.Resolve(address); handle != 0 {
		return handle, nil
	}
	select {
	case <-n.host.Started():
		return n.host.Resolve(address), nil
	case <-n.host.Stopping.Done():
		return 0, ErrStopped
	case <-ctx.Done():
		return 0, ctx.Err()
	}
}

func (n *Node) send(ctx context.Context, address string, reply chan core.Message, args []any) (session int32, err error) {
	data, err := encode(args)
	if err != nil {
		return 0, err
	}
	to, err := n.resolve(ctx, address)
	if err != nil {
		return 0, err
	}
	source, session, err := n.caller.begin(reply)
	if err != nil {
		return 0, err
	}
	m := core.NewMessage(source, core.TypeLua, session, data, len(data))
	if err = n.host.Core.Send(to, &m); err != nil && n.host.Stopping.Begun() {
		err = ErrStopped
	}
	return session, err
}

// Send is skynet.send with the "lua" protocol. An address is ".name", a global name or ":0000002a".
// If a name is not bound yet, Send waits until the start service has started.
func (n *Node) Send(ctx context.Context, address string, args ...any) error {
	if _, err := n.send(ctx, address, nil, args); err != nil {
		return fmt.Errorf("send to %s: %w", address, err)
	}
	return nil
}

// Call is skynet.call with the "lua" protocol, to an address as for Send.
func (n *Node) Call(ctx context.Context, address string, args ...any) ([]any, error) {
	reply := make(chan core.Message, 1)
	session, err := n.send(ctx, address, reply, args)
	defer n.caller.forget(session)
	if err == nil {
		select {
		case m := <-reply:
			return n.resultsOf(&m, address)
		case <-ctx.Done():
			err = ctx.Err()
		case <-n.host.Stopping.Done():
			err = ErrStopped
		}
	}
	return nil, fmt.Errorf("call to %s: %w", address, err)
}

func (n *Node) resultsOf(reply *core.Message, address string) ([]any, error) {
	if reply.Type() == core.TypeResponse {
		return decode(pack.Bytes(reply.Payload, n.host.Pointers()))
	}
	if failure, ok := reply.Payload.(*core.Failure); ok && failure != nil {
		return nil, fmt.Errorf("call failed: service %s %s", address, failure.Reason)
	}
	return nil, fmt.Errorf("call failed: service %s answered with an error", address)
}

// NewService is skynet.newservice. It returns the new service's address.
func (n *Node) NewService(ctx context.Context, name string, args ...any) (address string, err error) {
	results, err := n.Call(ctx, ".launcher", append([]any{"LAUNCH", "snlua", name}, args...)...)
	if err != nil {
		return "", err
	}
	if len(results) == 0 {
		return "", fmt.Errorf("%s exited while it started", name)
	}
	handle, _ := results[0].(int64)
	return core.Handle(handle).String(), nil
}
