//go:build !unix

package socket

import (
	"errors"
	"net"
	"syscall"
)

// Without non-blocking calls, a waiting reader holds a buffer and every write is queued.
type tcpLink struct {
	*net.TCPConn
	table *Table
}

func newTCPLink(t *Table, conn *net.TCPConn) *tcpLink { return &tcpLink{conn, t} }

func (l *tcpLink) receive() (string, error) { return l.table.readOnce(l.TCPConn) }

func (l *tcpLink) offer(string) (int, error) { return 0, nil }

func reusePort(string, string, syscall.RawConn) error {
	return errors.New("this system has no reuse_port")
}

func outOfDescriptors(err error) bool {
	const wsaemfile = syscall.Errno(10024)
	return errors.Is(err, wsaemfile)
}
