//go:build unix

package socket

import (
	"errors"
	"io"
	"net"
	"syscall"
)

// A tcpLink calls the kernel itself, inside Go's poller. That way a waiting
// reader holds no buffer, and a write can be tried without waiting.
type tcpLink struct {
	*net.TCPConn
	table *Table
	raw   syscall.RawConn
	// The callbacks are bound once, and talk through fields, so that a call allocates nothing.
	onReadable, onWritable func(fd uintptr) bool

	// These belong to the reader.
	input    string
	inputErr error
	// These are guarded by the socket's lock.
	unsent    string
	outputErr error
}

func newTCPLink(t *Table, conn *net.TCPConn) *tcpLink {
	l := &tcpLink{TCPConn: conn, table: t}
	l.raw, _ = conn.SyscallConn() // fails only for a nil connection
	l.onReadable, l.onWritable = l.tryRead, l.tryWrite
	return l
}

// receive waits for input.
func (l *tcpLink) receive() (text string, err error) {
	if err := l.raw.Read(l.onReadable); err != nil {
		return "", err
	}
	text, l.input = l.input, ""
	return text, l.inputErr
}

func (l *tcpLink) tryRead(fd uintptr) (done bool) {
	space := l.table.buffers.Get().(*buffer)
	defer l.table.buffers.Put(space)
	for {
		switch n, err := syscall.Read(int(fd), space[:]); {
		case err == syscall.EINTR:
			continue
		case err == syscall.EAGAIN:
			return false
		case err != nil:
			l.inputErr = err
		case n == 0:
			l.inputErr = io.EOF
		default:
			l.input = string(space[:n])
		}
		return true
	}
}

// offer writes as much of text as the kernel takes at once.
func (l *tcpLink) offer(text string) (n int, err error) {
	l.unsent = text
	if err = l.raw.Write(l.onWritable); err == nil {
		err = l.outputErr
	}
	n, l.unsent = len(text)-len(l.unsent), ""
	return n, err
}

func (l *tcpLink) tryWrite(fd uintptr) (done bool) {
	space := l.table.buffers.Get().(*buffer)
	defer l.table.buffers.Put(space)
	for l.unsent != "" {
		size := copy(space[:], l.unsent)
		n, err := syscall.Write(int(fd), space[:size])
		if err != nil && err != syscall.EAGAIN && err != syscall.EINTR {
			l.outputErr = err
		}
		if l.unsent = l.unsent[max(n, 0):]; n < size {
			break
		}
	}
	return true
}

func outOfDescriptors(err error) bool {
	return errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE)
}
