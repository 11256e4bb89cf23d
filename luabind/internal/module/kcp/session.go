package kcp

const (
	defaultWindow, defaultInterval = 32, 100
	// A clock that moves by longer than this has been set, and the schedule starts anew.
	clockJump = 10_000
	// A peer with no room is asked again after these times.
	firstProbe, longestProbe = 7000, 120_000
)

// A session is one end of a conversation. It has no socket and no clock: times are those given to update.
type session struct {
	conversation uint32
	in           receiver
	out          sender

	started             bool
	now, nextFlush      uint32
	interval            uint32
	probeWait, probeDue uint32
}

func newSession(conversation uint32) session {
	return session{
		conversation: conversation, interval: defaultInterval,
		in:  receiver{window: defaultWindow, early: map[uint32]fragment{}},
		out: sender{window: defaultWindow, peerWindow: defaultWindow, timeout: firstTimeout, congestion: congestion{threshold: leastThreshold}},
	}
}

// What input returns.
const accepted, notOurs, cutShort, unknownCommand = 0, -1, -2, -3

func (s *session) input(datagram []byte) int {
	if len(datagram) < headerSize {
		return notOurs
	}
	oldest, latest, confirmed := s.out.oldest, uint32(0), false
	for len(datagram) >= headerSize {
		h, rest := readHeader(datagram), datagram[headerSize:]
		switch {
		case h.conversation != s.conversation:
			return notOurs
		case uint64(h.size) > uint64(len(rest)):
			return cutShort
		case h.command < push || h.command > tellWindow:
			return unknownCommand
		}
		s.out.peerWindow, datagram = int(h.window), rest[h.size:]
		s.out.retire(h.expected)
		switch h.command {
		case push:
			s.in.accept(h, rest[:h.size])
		case askWindow:
			s.in.windowOwed = true
		case acknowledge:
			if elapsed := since(s.now, h.time); elapsed >= 0 {
				s.out.measure(int64(elapsed), int64(s.interval))
			}
			if s.out.confirm(h.number); !confirmed || since(h.number, latest) > 0 {
				latest, confirmed = h.number, true
			}
		}
	}
	if confirmed {
		s.out.overtake(latest)
	}
	if s.out.oldest != oldest {
		s.out.grow(s.out.peerWindow)
	}
	return accepted
}

// mustProbe reports whether it is time to ask a peer that had no room.
func (s *session) mustProbe() (due bool) {
	switch {
	case s.out.peerWindow > 0:
		s.probeWait = 0
	case s.probeWait == 0 || since(s.now, s.probeDue) >= 0:
		due = s.probeWait > 0
		s.probeWait = min(max(s.probeWait*3/2, firstProbe), longestProbe)
		s.probeDue = s.now + s.probeWait
	}
	return due
}

// flush returns the datagrams to send now.
func (s *session) flush() [][]byte {
	if !s.started {
		return nil
	}
	b := batch{header: header{conversation: s.conversation, window: uint16(s.in.room()), expected: s.in.expected}}
	var last receipt // the window commands repeat its fields, which mean nothing there
	for _, last = range s.in.receipts {
		b.add(acknowledge, last.number, last.time, fragment{})
	}
	if s.mustProbe() {
		b.add(askWindow, last.number, last.time, fragment{})
	}
	if s.in.windowOwed {
		b.add(tellWindow, last.number, last.time, fragment{})
	}
	s.in.receipts, s.in.windowOwed = s.in.receipts[:0], false
	s.out.transmit(&b, s.now)
	return b.datagrams
}

// untilFlush returns the time that is left before the next flush, or 0.
func (s *session) untilFlush(now uint32) int32 {
	if left := since(s.nextFlush, now); s.started && left > 0 && left <= clockJump {
		return left
	}
	return 0
}

// update sets the time, and flushes once in each interval.
func (s *session) update(now uint32) [][]byte {
	if s.now = now; s.untilFlush(now) > 0 {
		return nil
	}
	if !s.started || now-s.nextFlush >= s.interval {
		s.nextFlush = now // too far off to keep the beat
	}
	s.started, s.nextFlush = true, s.nextFlush+s.interval
	return s.flush()
}

// nextUpdate returns when update will next have work.
func (s *session) nextUpdate(now uint32) uint32 {
	wait := min(s.untilFlush(now), int32(s.interval))
	for i := range s.out.flights {
		if f := &s.out.flights[i]; !f.received {
			wait = min(wait, since(f.due, now))
		}
	}
	return now + uint32(max(wait, 0))
}
