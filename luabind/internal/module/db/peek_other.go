//go:build !unix

package db

import "net"

// Peek sees nothing on this system, so a dropped connection shows at the next request.
func Peek(*net.TCPConn) (ended, unread bool) { return false, false }
