package wire

import (
	"fmt"
	"strings"
)

// maxOpen bounds the large messages that a link has begun and not finished. Skynet
// sends every head at once and the parts later, so there can be many.
const maxOpen = 1 << 16

// An assembly collects the parts of one large message. It holds only what has
// arrived, whatever total was announced.
type assembly struct {
	missing int64 // negative once the parts have overrun the total
	held    int
	parts   []string
	request Request
}

// assemblies are the large messages under way on one link, by session.
type assemblies struct {
	limit int
	open  map[uint32]*assembly
	held  int
}

func (a *assemblies) begin(session, total uint32, request Request) error {
	switch {
	case int64(total) > int64(a.limit):
		return tooLarge(total, a.limit)
	case a.open[session] != nil:
		return malformed("session %d begins a second large message", session)
	case len(a.open) >= maxOpen:
		return fmt.Errorf("more than %d large messages are unfinished", maxOpen)
	case a.open == nil:
		a.open = map[uint32]*assembly{}
	}
	message := &assembly{missing: int64(total), request: request}
	a.open[session] = message
	return a.hold(message, len(request.Trace))
}

func (a *assemblies) hold(message *assembly, size int) error {
	message.held += size
	if a.held += size; a.held/2 > a.limit+maxFrame {
		return fmt.Errorf("unfinished large messages hold over twice the limit of %d bytes (cluster.max_message)", a.limit)
	}
	return nil
}

func (a *assemblies) add(message *assembly, part []byte) error {
	if message.missing -= int64(len(part)); message.missing < 0 || len(part) == 0 {
		return nil
	}
	// Tiny parts are joined as they come, or their headers would outweigh them.
	if last := len(message.parts) - 1; last >= 0 && len(message.parts[last])+len(part) <= 256 {
		message.parts[last] += string(part)
	} else {
		message.parts = append(message.parts, string(part))
	}
	return a.hold(message, len(part))
}

// finish returns the payload, and whether the parts made up the total.
func (a *assemblies) finish(session uint32) (payload string, whole bool) {
	message := a.open[session]
	delete(a.open, session)
	if a.held -= message.held; message.missing != 0 {
		return "", false
	}
	return strings.Join(message.parts, ""), true
}
