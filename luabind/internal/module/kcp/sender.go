package kcp

// Times are in milliseconds, and windows in segments.
const (
	firstTimeout, longestTimeout  = 200, 60_000
	shortestTimeout, eagerTimeout = 100, 30
	maxFragments                  = 255
)

// A sender keeps each segment until the peer has it.
type sender struct {
	window, peerWindow int
	// eager is KCP's nodelay: a shorter least timeout, which also backs off more slowly.
	eager bool
	// resendAfter is how often a segment may be overtaken before it is sent again. 0 waits for its timeout.
	resendAfter      int
	ignoreCongestion bool

	waiting []fragment
	oldest  uint32   // the number of flights[0], which is never received
	flights []flight // numbered without a gap
	bytes   int

	roundTrip, variation, timeout int64
	congestion
}

type flight struct {
	fragment
	due, timeout uint32
	overtaken    int
	received     bool
}

func (s *sender) queue(message string) (fits bool) {
	following := (len(message) - 1) / payloadSize // 0 for an empty message too
	if following >= maxFragments {
		return false
	}
	for ; following >= 0; following-- {
		f := fragment{message[:min(len(message), payloadSize)], uint8(following)}
		s.waiting, s.bytes, message = append(s.waiting, f), s.bytes+f.bytes(), message[len(f.data):]
	}
	return true
}

// place returns where a segment is among the flights, or -1.
func (s *sender) place(number uint32) int {
	if offset := number - s.oldest; offset < uint32(len(s.flights)) {
		return int(offset)
	}
	return -1
}

// retire forgets the segments before expected, and those after them that have been received.
func (s *sender) retire(expected uint32) {
	for len(s.flights) > 0 && (s.flights[0].received || since(expected, s.oldest) > 0) {
		s.bytes -= s.flights[0].bytes()
		s.flights, s.oldest = dropFront(s.flights, 1), s.oldest+1
	}
}

func (s *sender) confirm(number uint32) {
	if at := s.place(number); at >= 0 {
		s.flights[at].received = true
		s.retire(s.oldest)
	}
}

// overtake counts against the segments before the latest one that a datagram confirmed.
func (s *sender) overtake(latest uint32) {
	for i := range s.place(latest) {
		s.flights[i].overtaken++
	}
}

// measure smooths round trips as RFC 6298 does.
func (s *sender) measure(sample, interval int64) {
	if s.roundTrip == 0 {
		s.roundTrip, s.variation = sample, sample/2
	} else {
		s.variation = (3*s.variation + max(sample-s.roundTrip, s.roundTrip-sample)) / 4
		s.roundTrip = max((7*s.roundTrip+sample)/8, 1)
	}
	least := int64(shortestTimeout)
	if s.eager {
		least = eagerTimeout
	}
	s.timeout = min(max(s.roundTrip+max(interval, 4*s.variation), least), longestTimeout)
}

// transmit adds the segments that must go again, and then new ones as far as the windows allow.
func (s *sender) transmit(b *batch, now uint32) {
	timeout := uint32(s.timeout)
	backOff, grace := timeout, timeout/8
	if s.eager {
		backOff, grace = timeout/2, 0
	}
	var timedOut, skipped bool
	for i := range s.flights {
		f := &s.flights[i]
		switch {
		case f.received:
			continue
		case since(now, f.due) >= 0:
			f.timeout, timedOut = f.timeout+backOff, true
		case s.resendAfter > 0 && f.overtaken >= s.resendAfter:
			f.overtaken, skipped = 0, true
		default:
			continue
		}
		f.due = now + f.timeout
		b.add(push, s.oldest+uint32(i), now, f.fragment)
	}
	allowed := min(s.window, s.peerWindow)
	if !s.ignoreCongestion {
		allowed = min(allowed, s.allowance)
	}
	for len(s.waiting) > 0 && len(s.flights) < allowed {
		b.add(push, s.oldest+uint32(len(s.flights)), now, s.waiting[0])
		s.flights = append(s.flights, flight{fragment: s.waiting[0], due: now + timeout + grace, timeout: timeout})
		s.waiting = dropFront(s.waiting, 1)
	}
	if timedOut {
		s.halve(allowed)
		s.allow(1)
	} else if skipped {
		s.halve(len(s.flights))
		s.allow(s.threshold + s.resendAfter)
	} else if s.allowance == 0 {
		s.allow(1)
	}
}

// congestion grows the allowance by a segment for each advance up to the threshold, and slowly beyond it.
type congestion struct {
	allowance, threshold int
	credit               int // the allowance in bytes, with its fraction
}

const leastThreshold = 2

func (c *congestion) halve(segments int) { c.threshold = max(segments/2, leastThreshold) }
func (c *congestion) allow(segments int) { c.allowance, c.credit = segments, segments*payloadSize }

func (c *congestion) grow(ceiling int) {
	if c.allowance >= ceiling {
		return
	}
	if c.allowance < c.threshold {
		c.credit += payloadSize
	} else {
		c.credit += payloadSize*payloadSize/c.credit + payloadSize/16
	}
	if c.allowance < c.threshold || c.credit/payloadSize > c.allowance {
		c.allowance++
	}
}
