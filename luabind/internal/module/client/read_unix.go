//go:build unix

package client

import (
	"cmp"
	"net"
	"syscall"
)

// readNow reads without waiting. It gives EAGAIN if nothing has come, and 0 at the end.
func readNow(conn *net.TCPConn, room []byte) (size int, err error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return 0, err
	}
	closed := raw.Read(func(fd uintptr) bool {
		size, err = syscall.Read(int(fd), room)
		return true
	})
	return size, cmp.Or(closed, err)
}
