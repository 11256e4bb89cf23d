package kcp

import "strings"

// maxReceipts bounds what a peer can make a receiver owe between two flushes. It sends the rest again.
const maxReceipts = 1 << 16

// A receiver puts the peer's segments in order.
type receiver struct {
	window   int
	expected uint32
	early    map[uint32]fragment // at or after expected, within the window
	ready    []fragment          // at most window
	receipts []receipt
	// windowOwed is set when the peer should be told of the room that there is.
	windowOwed bool
	bytes      int
}

type receipt struct{ number, time uint32 }

func (r *receiver) room() int { return max(r.window-len(r.ready), 0) }

func (r *receiver) accept(h header, data []byte) {
	ahead := int(since(h.number, r.expected))
	if ahead >= r.window || len(r.receipts) == maxReceipts {
		return
	}
	r.receipts = append(r.receipts, receipt{h.number, h.time})
	if ahead < 0 {
		return
	}
	if _, known := r.early[h.number]; !known {
		f := fragment{string(data), h.following}
		r.early[h.number], r.bytes = f, r.bytes+f.bytes()
	}
	r.advance()
}

func (r *receiver) advance() {
	for r.room() > 0 {
		f, arrived := r.early[r.expected]
		if !arrived {
			return
		}
		delete(r.early, r.expected)
		r.ready, r.expected = append(r.ready, f), r.expected+1
	}
}

// What take returns in place of a size.
const nothingReady, partlyReady = -1, -2

func (r *receiver) take() (message string, size int) {
	if len(r.ready) == 0 {
		return "", nothingReady
	}
	count := int(r.ready[0].following) + 1
	if count > len(r.ready) {
		return "", partlyReady
	}
	var parts []string
	for _, f := range r.ready[:count] {
		parts, r.bytes = append(parts, f.data), r.bytes-f.bytes()
	}
	wasFull := r.room() == 0
	r.ready = dropFront(r.ready, count)
	if r.advance(); wasFull && r.room() > 0 {
		r.windowOwed = true
	}
	message = strings.Join(parts, "")
	return message, len(message)
}
