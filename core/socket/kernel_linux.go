package socket

import (
	"net"

	"golang.org/x/sys/unix"
)

// unsent counts the bytes that the peer has not acknowledged, and unread those that wait in the kernel to be read.
func (l *tcpLink) unsent() int { return l.count(unix.SIOCOUTQ) }
func (l *tcpLink) unread() int { return l.count(unix.SIOCINQ) }

func (l *tcpLink) count(request uint) (bytes int) {
	_ = l.raw.Control(func(fd uintptr) { bytes, _ = unix.IoctlGetInt(int(fd), request) }) // a closed link holds none
	return bytes
}

// turnAway makes a listener ignore new handshakes and finish those that have begun. A client then tries again.
func turnAway(listener *net.TCPListener) (done bool) {
	const flagsOffset, syn, ack = 13, 0x02, 0x10
	filter := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_B | unix.BPF_ABS, K: flagsOffset},
		{Code: unix.BPF_ALU | unix.BPF_AND | unix.BPF_K, K: syn | ack},
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: syn, Jf: 1},
		{Code: unix.BPF_RET | unix.BPF_K, K: 0},
		{Code: unix.BPF_RET | unix.BPF_K, K: 1<<32 - 1},
	}
	if raw, err := listener.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { // a closed listener has no clients to lose
			program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
			done = unix.SetsockoptSockFprog(int(fd), unix.SOL_SOCKET, unix.SO_ATTACH_FILTER, &program) == nil
		})
	}
	return done
}
