//go:build unix

package socket

import (
	"cmp"
	"errors"
	"io"
	"net"
	"syscall"

	"golang.org/x/sys/unix"
)

// A tcpLink calls the kernel itself. That way a waiting reader holds no buffer,
// and a write can be tried without waiting.
type tcpLink struct {
	*net.TCPConn
	table *Table
	raw   syscall.RawConn
	// fd is good inside raw's callbacks, and under the lock of a socket that has not been released.
	fd int
}

func newTCPLink(t *Table, conn *net.TCPConn) *tcpLink {
	l := &tcpLink{TCPConn: conn, table: t}
	l.raw, _ = conn.SyscallConn()                          // fails only for a nil connection
	_ = l.raw.Control(func(fd uintptr) { l.fd = int(fd) }) // or a closed one
	return l
}

// read returns zero and no error if the kernel has nothing.
func (l *tcpLink) read(space *buffer) (int, error) {
	for {
		switch n, err := syscall.Read(l.fd, space[:]); {
		case err == syscall.EINTR:
		case err == syscall.EAGAIN:
			return 0, nil
		case err != nil:
			return 0, err
		case n == 0:
			return 0, io.EOF
		default:
			return n, nil
		}
	}
}

// receive waits for input.
func (l *tcpLink) receive() (text string, err error) {
	closed := l.raw.Read(func(uintptr) (done bool) {
		space := l.table.buffers.Get().(*buffer)
		defer l.table.buffers.Put(space)
		var n int
		n, err = l.read(space)
		text = string(space[:n])
		return n > 0 || err != nil
	})
	return text, cmp.Or(err, closed)
}

// offer writes as much of text as the kernel takes at once.
func (l *tcpLink) offer(text string) (sent int, err error) {
	space := l.table.buffers.Get().(*buffer)
	defer l.table.buffers.Put(space)
	for sent < len(text) {
		size := copy(space[:], text[sent:])
		n, err := syscall.Write(l.fd, space[:size])
		if err != nil && err != syscall.EAGAIN && err != syscall.EINTR {
			return sent, err
		}
		if sent += max(n, 0); n < size {
			break
		}
	}
	return sent, nil
}

func reusePort(_, _ string, raw syscall.RawConn) (err error) {
	closed := raw.Control(func(fd uintptr) { err = unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_REUSEPORT, 1) })
	return cmp.Or(closed, err)
}

func outOfDescriptors(err error) bool {
	return errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE)
}
