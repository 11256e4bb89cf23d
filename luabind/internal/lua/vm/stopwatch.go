package vm

import "time"

// A stopwatch adds up the time for which one thread runs, with the coroutines that it resumes.
type stopwatch struct {
	resumed time.Time
	total   time.Duration
}

func (w *stopwatch) resume() {
	if w != nil {
		w.resumed = time.Now()
	}
}

func (w *stopwatch) pause() {
	if w != nil && !w.resumed.IsZero() {
		w.total += time.Since(w.resumed)
		w.resumed = time.Time{}
	}
}

// StartStopwatch begins to time t. It returns false if t is being timed already.
func (t *Thread) StartStopwatch() bool {
	if t.note().watch != nil {
		return false
	}
	t.note().watch = &stopwatch{}
	if t.status == Running || t.status == Normal {
		t.note().watch.resume()
	}
	return true
}

// StopStopwatch returns how long t has run since StartStopwatch, or false if that was not called.
func (t *Thread) StopStopwatch() (time.Duration, bool) {
	w := t.note().watch
	if w == nil {
		return 0, false
	}
	t.notes.watch = nil
	w.pause()
	return w.total, true
}
