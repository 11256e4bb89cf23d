//go:build !linux

package socket

// Only Linux has a poller. Elsewhere each connection has a goroutine.
type poller struct{}

func (*poller) watch(*socket) bool { return false }

func (*poller) stop() {}
