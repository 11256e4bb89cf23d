//go:build !linux

package socket

import "net"

// Only Linux is asked what its buffers hold.
func (l *tcpLink) unsent() int { return 0 }
func (l *tcpLink) unread() int { return 0 }

func turnAway(*net.TCPListener) (done bool) { return false }
