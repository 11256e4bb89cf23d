package ltls

import (
	"net"
	"os"
	"time"
)

// A wire is the connection that crypto/tls sees: two buffers that Lua fills and empties.
type wire struct {
	net.Conn // nil: crypto/tls asks for no address
	incoming []byte
	outgoing []byte
	// awaitInput is set during the handshake, which cannot be resumed after an error.
	awaitInput func() bool
}

func (w *wire) Read(space []byte) (int, error) {
	for len(w.incoming) == 0 {
		if w.awaitInput == nil {
			return 0, os.ErrDeadlineExceeded // the one kind of error that leaves a tls.Conn readable
		}
		if !w.awaitInput() {
			return 0, net.ErrClosed
		}
	}
	n := copy(space, w.incoming)
	if w.incoming = w.incoming[n:]; len(w.incoming) == 0 {
		w.incoming = nil
	}
	return n, nil
}

func (w *wire) Write(data []byte) (int, error) {
	w.outgoing = append(w.outgoing, data...)
	return len(data), nil
}

func (w *wire) takeOutgoing() (data []byte) {
	data, w.outgoing = w.outgoing, nil
	return data
}

func (*wire) Close() error                     { return nil }
func (*wire) SetWriteDeadline(time.Time) error { return nil }
