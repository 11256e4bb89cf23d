//go:build !unix

package client

import (
	"errors"
	"io"
	"net"
	"os"
	"syscall"
	"time"
)

// readNow reads with the shortest wait. It gives EAGAIN if nothing has come, and 0 at the end.
func readNow(conn *net.TCPConn, room []byte) (int, error) {
	if err := conn.SetReadDeadline(time.Now().Add(time.Millisecond)); err != nil {
		return 0, err
	}
	size, err := conn.Read(room)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return 0, syscall.EAGAIN
	} else if errors.Is(err, io.EOF) {
		return 0, nil
	}
	return size, err
}
