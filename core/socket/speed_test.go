package socket

import (
	"context"
	"net/netip"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"luanet/core"
)

// BenchmarkEcho bounces one line on each of 64 connections between two services. It is the floor under Lua's figure.
func BenchmarkEcho(b *testing.B) {
	node := core.NewNode(core.Options{Workers: 2})
	defer node.Close()
	table := NewTable(node, Options{})
	defer table.Stop(context.Background())
	line, left, done, ports := strings.Repeat("x", 64), b.N, make(chan struct{}), make(chan int, 1)
	spawn := func(handle func(self core.Handle, e *Event)) core.Handle {
		var service *core.Service
		service, err := node.Spawn("echo", core.HandlerFunc(func(_ *core.Worker, m *core.Message) {
			e := m.Payload.(*Event)
			e.Receive()
			handle(service.Handle(), e)
		}))
		require.NoError(b, err)
		return service.Handle()
	}
	server := spawn(func(self core.Handle, e *Event) {
		switch {
		case e.Kind == Data:
			table.Write(e.ID, e.Text)
		case e.Kind == Accepted:
			table.Start(self, ID(e.N))
		case e.Kind == Opened && e.N > 0:
			table.Start(self, e.ID)
			ports <- e.N
		}
	})
	client := spawn(func(_ core.Handle, e *Event) {
		if left--; left > 0 {
			table.Write(e.ID, line)
		} else if left == 0 {
			close(done)
		}
	})
	_, err := table.Listen(server, netip.MustParseAddrPort("127.0.0.1:0"))
	require.NoError(b, err)
	port := <-ports
	b.ReportAllocs()
	for range 64 {
		_, err := table.Connect(client, "127.0.0.1", uint16(port))
		require.NoError(b, err)
	}
	<-done
}
