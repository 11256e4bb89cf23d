// Package logging writes a node's log without ever blocking a service.
package logging

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"sync"
	"time"

	"luanet/core"
)

const (
	// MaxQueued is the bytes of log that may wait for the disk. Further lines are counted and dropped.
	MaxQueued  = 32 << 20
	entryBytes = 160
)

// An Entry is one message to the log.
type Entry struct {
	Time    time.Time
	Source  core.Handle
	Service string
	Level   slog.Level
	Text    string
	Fields  []Field
	// An error has the arguments and names of its service, if there are any, and both as a Label.
	Args, Names []string
	Label       string
}

// Options say where the log goes, and in what form.
type Options struct {
	// Path is a file to append to. Without one, the log goes to Console.
	Path    string
	Console io.Writer
	JSON    bool
	// Timed gives text on Console the times that a file always has.
	Timed bool
}

// A Log queues entries for one goroutine to write.
type Log struct {
	options Options
	file    *os.File
	out     *bufio.Writer
	json    slog.Handler
	done    chan struct{}

	mu             sync.Mutex
	changed        sync.Cond
	queue          []Entry
	bytes, dropped int
	reopen, closed bool
}

// Open starts a log. Close flushes it.
func Open(options Options) (*Log, error) {
	l := &Log{options: options, out: bufio.NewWriterSize(options.Console, 32<<10), done: make(chan struct{})}
	l.changed.L = &l.mu
	if options.JSON {
		l.json = slog.NewJSONHandler(l.out, nil)
	}
	if err := l.openFile(); err != nil {
		return nil, err
	}
	go l.run()
	return l, nil
}

func (l *Log) openFile() error {
	if l.options.Path == "" {
		return nil
	}
	file, err := os.OpenFile(l.options.Path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return fmt.Errorf("cannot open the log: %w", err)
	}
	l.closeFile()
	l.file = file
	l.out.Reset(file)
	return nil
}

func (l *Log) closeFile() {
	if l.file != nil {
		_ = l.file.Close() // flush has reported any trouble
	}
}

func (l *Log) update(change func()) {
	l.mu.Lock()
	change()
	l.mu.Unlock()
	l.changed.Signal()
}

// Write queues an entry.
func (l *Log) Write(entry Entry) {
	l.update(func() {
		if l.bytes >= MaxQueued || l.closed {
			l.dropped++
			return
		}
		l.bytes += entry.size()
		l.queue = append(l.queue, entry)
	})
}

// Reopen opens the file anew, after a tool has moved it away.
func (l *Log) Reopen() { l.update(func() { l.reopen = true }) }

// Close writes what is queued, and ends the log. It waits for a reader that stalls only until ctx ends.
func (l *Log) Close(ctx context.Context) {
	l.update(func() { l.closed = true })
	select {
	case <-l.done:
	case <-ctx.Done():
	}
}

// DroppedText is the line that stands in for lost ones.
func DroppedText(lines int) string {
	return fmt.Sprintf("the log dropped %d lines, which came faster than it could write them", lines)
}

func (l *Log) run() {
	defer close(l.done)
	defer l.closeFile()
	for closed := false; !closed; {
		l.mu.Lock()
		for len(l.queue) == 0 && !l.reopen && !l.closed {
			l.changed.Wait()
		}
		batch, dropped, reopen := l.queue, l.dropped, l.reopen
		closed = l.closed
		l.queue, l.bytes, l.dropped, l.reopen = nil, 0, 0, false
		l.mu.Unlock()

		if reopen {
			if err := l.openFile(); err != nil {
				l.format(Entry{Time: time.Now(), Level: slog.LevelError, Text: err.Error()})
			}
		}
		for _, entry := range batch {
			l.format(entry)
		}
		if dropped > 0 {
			l.format(Entry{Time: time.Now(), Level: slog.LevelWarn, Text: DroppedText(dropped)})
		}
		l.flush()
	}
}

// flush clears a write error, so that the log recovers when a full disk does.
func (l *Log) flush() {
	if err := l.out.Flush(); err != nil && l.file != nil {
		_, _ = fmt.Fprintln(l.options.Console, "luanet: cannot write the log:", err)
		l.out.Reset(l.file)
	}
}

// format leaves write errors to flush.
func (l *Log) format(entry Entry) {
	if l.json != nil {
		_ = l.json.Handle(context.Background(), entry.record())
		return
	}
	if l.file != nil || l.options.Timed {
		_, _ = l.out.WriteString(entry.Time.Format("02/01/06 15:04:05.00 "))
	}
	_, _ = fmt.Fprintf(l.out, "[%s] %s\n", entry.Source, entry.Line())
}
