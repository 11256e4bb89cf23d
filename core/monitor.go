package core

import (
	"sync/atomic"
	"time"
)

const (
	// monitorEvery bounds how long a service waits behind workers that are all held.
	monitorEvery = 4 * time.Millisecond
	// maxSpares stays below Go's limit of 10,000 threads, since each may sit in a system call.
	maxSpares = 4096
)

// The monitor watches for messages that run long. It logs them, and when they
// hold every worker it starts spare ones. It sleeps while all workers do.
type monitor struct {
	node   *Node
	parked atomic.Bool
	wake   chan struct{}
	// held counts the workers that are on a long message, and spares those started to stand in.
	held, spares atomic.Int32
	reported     map[*Service]stall
}

// A stall is the last warning given about a message.
type stall struct {
	message  uint64
	warnings time.Duration
}

func (m *monitor) run() {
	ticker := time.NewTicker(monitorEvery)
	defer ticker.Stop()
	for {
		select {
		case <-m.node.closing:
			return
		case <-ticker.C:
		}
		workers := m.node.workerList()
		m.inspect(workers)
		// A worker leaves the sleepers before it reads parked, so one of us sees the other.
		if m.parked.Store(true); m.node.queue.sleeping() == len(workers) {
			ticker.Stop()
			select {
			case <-m.node.closing:
				return
			case <-m.wake:
			}
			ticker.Reset(monitorEvery)
		}
		m.parked.Store(false)
	}
}

func (m *monitor) rouse() {
	if m.parked.Load() {
		select {
		case m.wake <- struct{}{}:
		default:
		}
	}
}

func (m *monitor) inspect(workers []*Worker) {
	held := 0
	var reported map[*Service]stall
	for _, w := range workers {
		s := w.current.Load()
		if s == nil {
			continue
		}
		stats := m.node.Stats(s)
		if stats.Elapsed < monitorEvery {
			continue
		}
		held++
		w.Share()
		if now := (stall{stats.Messages, stats.Elapsed / m.node.options.StallAfter}); now.warnings > 0 {
			if now != m.reported[s] {
				m.warn(s, stats)
			}
			if reported == nil {
				reported = map[*Service]stall{}
			}
			reported[s] = now
		}
	}
	m.reported = reported
	m.held.Store(int32(held))
	if held < len(workers) {
		return
	}
	// Doubling catches up quickly with many services that all block.
	for range min(int(m.node.queue.length.Load()), held, maxSpares-int(m.spares.Load())) {
		m.spares.Add(1)
		m.node.startWorker(-1, true)
	}
}

func (m *monitor) warn(s *Service, stats Stats) {
	if holder, ok := s.handler.(Holder); ok && holder.Held() {
		return
	}
	m.node.logf(s.handle, levelWarn, "A message from [ %s ] to [ %s ] maybe in an endless loop: %s has been running for %.0f s",
		stats.Source, s.handle, s.name, stats.Elapsed.Seconds())
	if staller, ok := s.handler.(Staller); ok {
		staller.Stalled()
	}
}

// dismissSpare reports whether the calling spare worker should end.
func (m *monitor) dismissSpare() bool {
	spares := m.spares.Load()
	return spares > m.held.Load() && m.spares.CompareAndSwap(spares, spares-1)
}
