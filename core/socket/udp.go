package socket

import (
	"context"
	"errors"
	"net"
	"net/netip"

	"luanet/core"
)

type udpLink struct {
	*net.UDPConn
	// overflowing is set from the first datagram dropped until the queue empties.
	overflowing bool
}

type datagram struct {
	to   netip.AddrPort
	text string
}

// cost keeps a queue of empty datagrams from counting as empty.
func (d datagram) cost() int { return len(d.text) + eventOverhead }

// ListenUDP opens a UDP socket. Its input flows at once, and no event confirms it.
func (t *Table) ListenUDP(owner core.Handle, address netip.AddrPort) (ID, error) {
	config := t.listenConfig(address)
	conn, err := config.ListenPacket(context.Background(), family("udp", address), address.String())
	if err != nil {
		return 0, errors.New(describe(err))
	}
	s := t.add(owner, datagrams)
	if s == nil {
		return 0, errors.Join(errStopped, conn.Close())
	}
	defer s.mu.Unlock()
	s.udp = &udpLink{UDPConn: conn.(*net.UDPConn)}
	s.launchReader()
	return s.id, nil
}

// SetPeer says where Write sends a UDP socket's datagrams. It returns false if there is no such socket.
func (t *Table) SetPeer(id ID, peer netip.AddrPort) (ok bool) {
	t.with(id, func(s *socket) {
		if ok = s.role == datagrams; ok {
			s.address = peer
		}
	})
	return ok
}

// WriteTo sends one datagram. It returns false if it was dropped at once.
func (t *Table) WriteTo(id ID, to netip.AddrPort, text string) (ok bool) {
	t.with(id, func(s *socket) { ok = s.role == datagrams && !s.closing && s.sendDatagram(to, text) })
	return ok
}

func (s *socket) sendDatagram(to netip.AddrPort, text string) bool {
	d, o := datagram{to, text}, &s.output
	if !to.IsValid() {
		s.table.warnf(s.owner, "socket %d dropped a datagram: it has no peer to send to", s.id)
		return false
	}
	if limit := s.table.options.WriteLimit; o.queued+d.cost() > limit {
		if !s.udp.overflowing {
			s.table.warnf(s.owner, "socket %d is dropping datagrams: write limit exceeded, more than %d bytes are queued", s.id, limit)
		}
		s.udp.overflowing = true
		return false
	}
	if o.queued == 0 {
		go s.flushDatagrams()
	}
	o.datagrams = append(o.datagrams, d)
	s.queuedMore(d.cost())
	return true
}

func (s *socket) flushDatagrams() {
	var space []byte
	s.mu.Lock()
	defer s.mu.Unlock()
	for o := &s.output; len(o.datagrams) > 0; {
		d := o.datagrams[0]
		o.datagrams[0], o.datagrams = datagram{}, o.datagrams[1:]
		s.mu.Unlock()
		space = append(space[:0], d.text...)
		n, err := s.udp.WriteToUDPAddrPort(space, d.to)
		s.mu.Lock()
		if s.released {
			return
		}
		if err != nil {
			s.table.warnf(s.owner, "socket %d dropped a datagram of %d bytes for %s: %s", s.id, len(d.text), hostPort(d.to), describe(err))
		}
		s.wrote(max(n, 0))
		o.queued -= d.cost()
	}
	s.udp.overflowing = false
	s.flushed()
}

func (s *socket) readDatagrams() {
	space := s.table.buffers.Get().(*buffer)
	defer s.table.buffers.Put(space)
	for wanted := true; wanted; {
		n, from, err := s.udp.ReadFromUDPAddrPort(space[:])
		s.mu.Lock()
		if wanted = s.awaitOwner(); wanted && err != nil {
			s.fail(describe(err))
		} else if wanted {
			s.deliver(&Event{Kind: Datagram, Text: string(space[:n]), From: unmapped(from)})
		}
		s.mu.Unlock()
	}
}
