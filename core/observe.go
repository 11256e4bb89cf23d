package core

import "time"

// Began returns when the running message began, on the node's stopwatch. It reads no clock.
func (w *Worker) Began() time.Duration { return w.now }

// Stopwatch returns the real time since the node began.
func (w *Worker) Stopwatch() time.Duration { return w.node.stopwatch() }

// Running returns the services that workers hold at this moment.
func (n *Node) Running() (services []*Service) {
	for _, w := range n.workerList() {
		if s := w.current.Load(); s != nil {
			services = append(services, s)
		}
	}
	return services
}
