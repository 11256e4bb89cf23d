package socket

import (
	"os"
	"sync"
	"syscall"
	"time"
)

const (
	pollBatch = 128
	// unusual marks the events after which a short read does not show that the kernel holds no more.
	unusual       = syscall.EPOLLRDHUP | syscall.EPOLLHUP | syscall.EPOLLERR | syscall.EPOLLPRI
	edgeTriggered = 1 << 31
)

// A poller reads many TCP connections from one goroutine, which waits in Go's own poller.
//
// A goroutine for each connection costs a stack while idle, and for each message a switch
// and a second read that finds nothing: Go does not say whether the end of the stream came
// along with the bytes. Here the event says so, and one short read is enough. A connection
// that needs more than that gets a goroutine until it is drained, so it delays no other.
type poller struct {
	mu      sync.Mutex
	file    *os.File
	fd      int
	stopped bool
}

// watch reports whether the poller has taken over the socket's input.
func (p *poller) watch(s *socket) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stopped || p.file == nil && !p.open(s.table) {
		return false
	}
	event := syscall.EpollEvent{Events: syscall.EPOLLIN | unusual | edgeTriggered, Fd: int32(s.id)}
	return syscall.EpollCtl(p.fd, syscall.EPOLL_CTL_ADD, s.tcp.fd, &event) == nil
}

func (p *poller) open(t *Table) bool {
	fd, err := syscall.EpollCreate1(syscall.EPOLL_CLOEXEC)
	if err != nil {
		return false
	}
	_ = syscall.SetNonblock(fd, true) // if it fails, so does the deadline below
	file := os.NewFile(uintptr(fd), "epoll")
	raw, err := file.SyscallConn()
	// Only a file that Go's poller has taken can have a deadline.
	if err != nil || file.SetReadDeadline(time.Time{}) != nil {
		_ = file.Close() // it holds nothing
		return false
	}
	p.file, p.fd = file, fd
	events, space := make([]syscall.EpollEvent, pollBatch), new(buffer)
	go func() {
		_ = raw.Read(func(uintptr) (done bool) { // fails when stop closes the file
			for t.readReady(fd, events, space) {
			}
			return false
		})
	}()
	return true
}

// readReady handles one batch of events, and reports whether more may wait.
func (t *Table) readReady(fd int, events []syscall.EpollEvent, space *buffer) (more bool) {
	count, err := syscall.EpollWait(fd, events, 0)
	for _, event := range events[:max(count, 0)] {
		s := t.lock(ID(event.Fd))
		if s == nil {
			continue
		}
		if !s.draining && !s.drained && (event.Events&unusual != 0 || s.heldBack() || s.readNow(space) == len(space)) {
			s.draining = true
			go s.drain()
		}
		s.mu.Unlock()
	}
	return count == len(events) || err == syscall.EINTR
}

// readNow reads once with mu held, and returns the count of bytes.
func (s *socket) readNow(space *buffer) int {
	n, err := s.tcp.read(space)
	s.consume(string(space[:n]), err)
	return n
}

// drain reads until the kernel has nothing. That is found under the lock, so the poller misses no later event.
func (s *socket) drain() {
	for more := true; more; {
		s.mu.Lock()
		s.awaitOwner()
		space := s.table.buffers.Get().(*buffer)
		more = !s.released && s.readNow(space) > 0
		s.table.buffers.Put(space)
		s.draining = more
		s.mu.Unlock()
	}
}

func (p *poller) stop() {
	p.mu.Lock()
	file := p.file
	p.file, p.stopped = nil, true
	p.mu.Unlock()
	if file != nil {
		_ = file.Close() // it holds nothing
	}
}
