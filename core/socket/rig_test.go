package socket

import (
	"context"
	"log/slog"
	"net"
	"net/netip"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"luanet/core"
)

const patience = 20 * time.Second

type rig struct {
	*testing.T
	*Table
	log chan string
}

func newRig(t *testing.T, writeLimit int) *rig {
	node := core.NewNode(core.Options{})
	r := &rig{T: t, log: make(chan string, 100)}
	r.Table = NewTable(node, Options{WriteLimit: writeLimit, Log: func(_ core.Handle, _ slog.Level, text string) { r.log <- text }})
	t.Cleanup(func() {
		ended, cancel := context.WithCancel(context.Background())
		cancel()
		r.Stop(ended)
		node.Close()
		require.Zero(t, r.Counts().Open)
	})
	return r
}

type owner struct {
	*rig
	handle core.Handle
	events chan *Event
}

func (r *rig) newOwner() *owner {
	o := &owner{rig: r, events: make(chan *Event, 1<<16)}
	service, err := r.node.Spawn("owner", core.HandlerFunc(func(_ *core.Worker, m *core.Message) { o.events <- m.Payload.(*Event) }))
	require.NoError(r, err)
	o.handle = service.Handle()
	return o
}

func await[T any](t *testing.T, from chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(patience):
		t.Fatal("nothing came")
	}
	return value
}

func (o *owner) expect(kind Kind) *Event {
	o.Helper()
	e := await(o.T, o.events)
	require.Equal(o, kind, e.Kind, "text: %.80s", e.Text)
	e.Receive()
	return e
}

func (o *owner) listen(host string) (ID, string) {
	id, err := o.Listen(o.handle, netip.AddrPortFrom(netip.MustParseAddr(host), 0))
	require.NoError(o, err)
	bound := o.expect(Opened)
	o.Start(o.handle, id)
	o.expect(Opened)
	return id, net.JoinHostPort(bound.Text, strconv.Itoa(bound.N))
}

// accept returns a started socket and its peer.
func (o *owner) accept() (ID, *net.TCPConn) {
	_, address := o.listen("127.0.0.1")
	peer, err := net.Dial("tcp", address)
	require.NoError(o, err)
	o.Cleanup(func() { _ = peer.Close() })
	require.NoError(o, peer.SetDeadline(time.Now().Add(patience)))
	id := ID(o.expect(Accepted).N)
	o.Start(o.handle, id)
	o.expect(Opened)
	return id, peer.(*net.TCPConn)
}

func (r *rig) info(id ID) Info {
	for _, info := range r.List() {
		if info.ID == id {
			return info
		}
	}
	return Info{}
}

func (r *rig) eventually(condition func() bool) {
	r.Helper()
	require.Eventually(r, condition, patience, 2*time.Millisecond)
}

func send(t *testing.T, peer net.Conn, text string) {
	_, err := peer.Write([]byte(text))
	require.NoError(t, err)
}
