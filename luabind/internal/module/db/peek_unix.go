//go:build unix

package db

import (
	"errors"
	"net"
	"syscall"
)

// Peek reports, without waiting or reading, whether conn has ended or has bytes to read.
func Peek(conn *net.TCPConn) (ended, unread bool) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return true, false
	}
	err = raw.Control(func(fd uintptr) {
		count, _, err := syscall.Recvfrom(int(fd), make([]byte, 1), syscall.MSG_PEEK)
		unread = count > 0
		ended = !unread && !errors.Is(err, syscall.EAGAIN) && !errors.Is(err, syscall.EINTR)
	})
	return ended || err != nil, unread
}
