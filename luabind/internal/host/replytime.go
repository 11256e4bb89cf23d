package host

import (
	"time"

	"luanet/luabind/internal/host/pack"
)

// Reading the clock for every request would slow the busiest services. So a service
// reads it freely only so often in a second. After that it times the replies that are known to be slow,
// and one in a stride of the others, which stands for them all.
const (
	freeReadings = 64
	stride       = 61 // a prime, so as not to fall in step with a pattern of requests
	slowReply    = 10 * time.Millisecond
)

// readings counts the times that a service has wanted the clock in this second.
type readings struct {
	until time.Duration
	count int
}

// take returns how many events this one stands for, or zero if it is to go untimed.
func (r *readings) take(now time.Duration) int {
	if now > r.until {
		r.until, r.count = now+time.Second, 0
	}
	if r.count++; r.count <= freeReadings {
		return 1
	} else if r.count%stride == 0 {
		return stride
	}
	return 0
}

// stampRequest lets the callee count the time that a request spends in its mailbox.
func (s *Service) stampRequest(payload any) {
	if values, ok := payload.(*pack.Values); ok {
		if values.Sent = s.worker.Began(); s.readings.take(values.Sent) > 0 {
			values.Sent = s.worker.Stopwatch()
		}
	}
}

// askedAt returns when a request was sent, or failing that when its handler began.
func (s *Service) askedAt(payload any) time.Duration {
	if values, ok := payload.(*pack.Values); ok && values.Sent != 0 {
		return values.Sent
	}
	return s.worker.Began()
}

func (s *Service) timeReply(asked time.Duration) {
	weight := 1
	if now := s.worker.Began(); now-asked < slowReply && s.polls.since == 0 {
		if weight = s.readings.take(now); weight == 0 {
			return
		}
	}
	took := s.worker.Stopwatch() - asked
	for _, replied := range s.node.On.Reply.All() {
		replied(s, took, weight)
	}
}
