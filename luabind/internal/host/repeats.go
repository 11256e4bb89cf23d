package host

import (
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"luanet/core"
)

const (
	// A fault is logged in full repeatBurst times. While it goes on, it gets one line with a count in each repeatWindow.
	repeatBurst  = 10
	repeatWindow = 5 * time.Second
	// mostRepeats bounds the different faults that are counted at once. Others are logged in full.
	mostRepeats = 1024
)

// A faultKey is the same for namesakes, so that a fault in every agent counts as one.
type faultKey struct{ service, text, traceback string }

type repeat struct {
	source           core.Handle
	logged, withheld int
	timer            *time.Timer
}

// repeats keeps a fault that comes again and again from filling the log.
type repeats struct {
	node *Node
	mu   sync.Mutex
	seen map[faultKey]*repeat
}

// admit reports whether the fault is to be logged in full.
func (r *repeats) admit(s *Service, fault *Fault) bool {
	key := faultKey{s.Name(), fault.Text, fault.Traceback}
	r.mu.Lock()
	defer r.mu.Unlock()
	entry := r.seen[key]
	if entry == nil {
		if len(r.seen) >= mostRepeats || len(fault.Text) > maxTracebackBytes {
			return true
		}
		entry = &repeat{timer: time.AfterFunc(repeatWindow, func() { r.endWindow(key) })}
		r.seen[key] = entry
	}
	if entry.source = s.handle; entry.logged < repeatBurst {
		entry.logged++
		return true
	}
	entry.withheld++
	return false
}

func (r *repeats) endWindow(key faultKey) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if entry := r.seen[key]; entry != nil && r.report(key, entry) {
		entry.timer.Reset(repeatWindow)
	} else {
		delete(r.seen, key)
	}
}

func (r *repeats) report(key faultKey, entry *repeat) bool {
	if entry.withheld == 0 {
		return false
	}
	firstLine, _, _ := strings.Cut(key.text, "\n")
	r.node.Log(entry.source, slog.LevelError, fmt.Sprintf("repeated %d more times in %s: %s", entry.withheld, key.service, firstLine))
	entry.withheld = 0
	return true
}

// Close logs the counts that are left.
func (r *repeats) Close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	for key, entry := range r.seen {
		entry.timer.Stop()
		r.report(key, entry)
	}
	clear(r.seen)
	return nil
}
