package link

import (
	"fmt"
	"time"
)

// The watch counts looks rather than time, so a node that was itself frozen does not blame its peers.
const (
	looksPerTimeout = 20
	probeAtLook     = 6
	// One look fewer, since trouble may begin just after a look that saw none.
	giveUpAtLook = looksPerTimeout - 1
)

// watch ends the link if the peer stays silent while it owes an answer, or stops reading. It returns when the link has ended.
func (l *Link) watch(stream *Stream) {
	timeout := l.network.Timeout
	ticker := time.NewTicker(timeout / looksPerTimeout)
	defer ticker.Stop()
	var silence, blockage stall
	for {
		select {
		case <-ticker.C:
		case <-l.Done():
			return
		}
		l.mu.Lock()
		writing := l.writing
		l.mu.Unlock()
		silent := silence.look(stream.heard.Load(), l.Owner.Expecting())
		blocked := blockage.look(l.bytesOut.Load(), writing)
		switch {
		case silent >= giveUpAtLook:
			l.Close(fmt.Errorf("the peer is frozen or cut off: it has not answered a probe within %v (cluster.peer_timeout)", timeout))
		case blocked >= giveUpAtLook:
			l.Close(fmt.Errorf("the peer is frozen or cut off: it has read nothing for %v (cluster.peer_timeout)", timeout))
		case silent == probeAtLook:
			l.Owner.Probe()
		}
	}
}

// A stall counts the looks in a row at which a counter should have moved and had not.
type stall struct {
	counter uint64
	looks   int
}

func (s *stall) look(counter uint64, due bool) int {
	if s.looks++; counter != s.counter || !due {
		s.counter, s.looks = counter, 0
	}
	return s.looks
}
