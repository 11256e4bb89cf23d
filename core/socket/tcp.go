package socket

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"strconv"
	"time"

	"luanet/core"
)

const (
	// After a failed accept, clients wait in the kernel's backlog for this long.
	acceptRetry = 50 * time.Millisecond
	// acceptComplaints is the least time between two reports of that.
	acceptComplaints = 5 * time.Second
)

// keepAlive turns probes on, and leaves their timing to the system, as skynet does.
func keepAlive() net.KeepAliveConfig {
	return net.KeepAliveConfig{Enable: true, Idle: -1, Interval: -1, Count: -1}
}

// family keeps Go from widening 0.0.0.0 to IPv6.
func family(network string, address netip.AddrPort) string {
	if address.Addr().Is4() {
		return network + "4"
	}
	return network
}

func unmapped(address netip.AddrPort) netip.AddrPort {
	return netip.AddrPortFrom(address.Addr().Unmap(), address.Port())
}

// hostPort writes no brackets around an IPv6 address, as skynet does.
func hostPort(address netip.AddrPort) string {
	if !address.IsValid() {
		return ""
	}
	return address.Addr().String() + ":" + strconv.Itoa(int(address.Port()))
}

// listenConfig never shares port 0, for which the system might pick one that is in use.
func (t *Table) listenConfig(address netip.AddrPort) net.ListenConfig {
	config := net.ListenConfig{KeepAliveConfig: keepAlive()}
	if t.options.ReusePort && address.Port() != 0 {
		config.Control = reusePort
	}
	return config
}

// Listen binds a port. The answer is an Opened event; nobody is accepted before Start.
func (t *Table) Listen(owner core.Handle, address netip.AddrPort) (ID, error) {
	if t.refusing.Load() {
		return 0, errStopped
	}
	config := t.listenConfig(address)
	config.SetMultipathTCP(false)
	listener, err := config.Listen(context.Background(), family("tcp", address), address.String())
	if err != nil {
		return 0, errors.New(describe(err))
	}
	s := t.add(owner, listening)
	if s == nil {
		return 0, errors.Join(errStopped, listener.Close())
	}
	defer s.mu.Unlock()
	s.listener, s.address = listener.(*net.TCPListener), unmapped(listener.Addr().(*net.TCPAddr).AddrPort())
	s.post(Opened, int(s.address.Port()), s.address.Addr().String())
	return s.id, nil
}

func (s *socket) acceptAll() {
	var complained time.Time
	for {
		conn, err := s.listener.AcceptTCP()
		switch {
		case err == nil:
			s.admit(conn)
		case errors.Is(err, net.ErrClosed):
			return
		default:
			if time.Since(complained) >= acceptComplaints {
				complained = time.Now()
				s.complain(describe(err))
			}
			time.Sleep(acceptRetry)
		}
	}
}

func (s *socket) complain(cause string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.table.warnf(s.owner, "socket %d cannot accept on %s: %s; new clients wait until it can", s.id, hostPort(s.address), cause)
	s.post(Failed, 0, cause)
}

// admit locks the new socket inside its listener, which is the only nesting of two.
func (s *socket) admit(conn *net.TCPConn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var client *socket
	if s.awaitOwner() {
		client = s.table.add(s.owner, streaming)
	}
	if client == nil {
		_ = conn.Close() // nothing was written
		return
	}
	defer client.mu.Unlock()
	client.attach(conn)
	client.accepted, client.counted = true, true
	s.table.clients.Add(1)
	s.read++
	s.lastRead = s.table.node.Uptime()
	s.table.accepted.Add(1)
	if !s.post(Accepted, int(client.id), hostPort(client.address)) {
		client.release()
		s.release()
	}
}

func (s *socket) attach(conn *net.TCPConn) {
	if !s.noDelay {
		_ = conn.SetNoDelay(false) // a dead connection shows at the first read
	}
	if peer, ok := conn.RemoteAddr().(*net.TCPAddr); ok {
		s.address = unmapped(peer.AddrPort())
	}
	s.tcp = newTCPLink(s.table, conn)
	s.stream = conn
}

// Connect dials host, a name or an address. The answer is an Opened event, after
// which input flows, or a Failed one. Writes made meanwhile are queued.
func (t *Table) Connect(owner core.Handle, host string, port uint16) (ID, error) {
	s := t.add(owner, streaming)
	if s == nil {
		return 0, errStopped
	}
	defer s.mu.Unlock()
	ctx, cancel := context.WithCancel(context.Background())
	s.cancelDial = cancel
	go func() {
		defer cancel()
		dialer := net.Dialer{KeepAliveConfig: keepAlive()}
		s.dialed(dialer.DialContext(ctx, "tcp", net.JoinHostPort(host, strconv.Itoa(int(port)))))
	}()
	return s.id, nil
}

func (s *socket) dialed(conn net.Conn, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cancelDial = nil
	if err != nil {
		s.release()
		if outOfDescriptors(err) {
			s.table.warnf(s.owner, "socket %d cannot connect: %s", s.id, describe(err))
		}
		if !s.ended {
			s.post(Failed, 0, describe(err))
		}
		return
	}
	if s.released {
		_ = conn.Close() // nothing was written
		return
	}
	s.attach(conn.(*net.TCPConn))
	if s.output.queued > 0 {
		go s.flush()
	}
	s.launchReader()
	if !s.ended && !s.post(Opened, 0, s.address.Addr().String()) {
		s.close()
	}
}

// NoDelay turns off Nagle's algorithm, which is on at first.
func (t *Table) NoDelay(id ID) {
	t.with(id, func(s *socket) {
		if s.noDelay = true; s.tcp != nil {
			_ = s.tcp.SetNoDelay(true) // a dead connection shows at the next read
		}
	})
}
