package socket

import (
	"errors"
	"os"
	"time"
)

// Input that reaches a closed descriptor resets the connection, and loses what the peer has not
// read yet. So a connection outlives its socket until the peer has had its bytes.

const (
	// A closed connection is dropped when its peer takes nothing for this long.
	closeStall, stopStall = 60 * time.Second, 5 * time.Second
	// A peer's kernel may hold more than fewBytes long after it has acknowledged them. Such a
	// peer is waited for until it hangs up, or has been silent for lingerQuiet.
	fewBytes    = 16 << 10
	lingerQuiet = 2 * time.Second
	// The kernel does not say when it has sent all, so it is asked at intervals between these.
	firstLingerPoll, longestLingerPoll = 2 * time.Millisecond, 100 * time.Millisecond
)

func (t *Table) patience() time.Duration {
	if t.stopping.Load() {
		return stopStall
	}
	return closeStall
}

// finish releases a socket whose queue is empty, and lets its connection linger if the peer may need that.
func (s *socket) finish() {
	link, t := s.tcp, s.table
	if link != nil && !s.drained && s.written > 0 && (s.written > fewBytes || link.unsent() > 0 || link.unread() > 0) && link.CloseWrite() == nil {
		s.lingers = true
		much := s.written > fewBytes
		t.lingering.Go(func() {
			if unsent := t.linger(link, much); unsent > 0 {
				s.warnUnsent(unsent)
			}
			_ = link.Close() // the descriptor is gone either way
		})
	}
	s.release()
}

// linger discards input. It returns the bytes that a peer that is still there did not take.
func (t *Table) linger(link *tcpLink, much bool) (unsent int) {
	var space [2 << 10]byte
	moved, heard := time.Now(), time.Now()
	for pause := firstLingerPoll; ; pause = min(2*pause, longestLingerPoll) {
		_ = link.SetReadDeadline(time.Now().Add(pause)) // fails only on a closed link, as the read will
		_, err := link.Read(space[:])
		for ; err == nil; _, err = link.Read(space[:]) {
			heard = time.Now()
		}
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			return 0
		}
		if now := link.unsent(); now != unsent {
			unsent, moved, heard = now, time.Now(), time.Now()
		}
		if unsent == 0 && (!much || time.Since(heard) > lingerQuiet) || t.givenUp.Load() || time.Since(moved) > t.patience() {
			return max(unsent-1, 0) // the end of the stream counts as a byte
		}
	}
}

func (s *socket) warnUnsent(bytes int) {
	cause := "the peer is not reading"
	if s.table.givenUp.Load() {
		cause = "the node's time to stop is up"
	}
	s.table.warnf(s.owner, "socket %d (%s) closed with %d bytes unsent: %s", s.id, hostPort(s.address), bytes, cause)
}
