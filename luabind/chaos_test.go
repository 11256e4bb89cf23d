package luabind

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	chaosTime = flag.Duration("chaos", 5*time.Second, "how long the chaos test runs")
	chaosSeed = flag.Int("chaos-seed", 1, "the seed of its choices")
)

// A ledger has each call from its beginning to its end.
type ledger struct {
	mu                sync.Mutex
	open              map[int64]int64 // call to caller
	last              int64
	replies, failures int
	completed, cutOff int
	problems          []string
}

func (l *ledger) locked(do func(args ...any) any) Func {
	return func(args ...any) ([]any, error) {
		l.mu.Lock()
		defer l.mu.Unlock()
		return []any{do(args...)}, nil
	}
}

func (l *ledger) module() Module {
	return Module{
		"wrong": l.locked(func(args ...any) any { return l.complain(args[0]) }),
		"begin": l.locked(func(args ...any) any {
			l.last++
			l.open[l.last] = args[0].(int64)
			return l.last
		}),
		"finish": l.locked(func(args ...any) any {
			if _, isOpen := l.open[args[0].(int64)]; !isOpen {
				return nil // its caller was killed, and runs until its next poll
			}
			if delete(l.open, args[0].(int64)); args[1] == true {
				l.replies++
			} else {
				l.failures++
			}
			return nil
		}),
		"settle": l.locked(l.settle),
	}
}

func (l *ledger) complain(problem any) any {
	l.problems = append(l.problems, fmt.Sprint(problem))
	return nil
}

// settle follows a peer's round. One that completed it has seen all its calls end.
func (l *ledger) settle(args ...any) any {
	for call, caller := range l.open {
		if caller == args[0] {
			if delete(l.open, call); args[1] == true {
				l.complain("a call never ended")
			}
		}
	}
	if args[1] == true {
		l.completed++
	} else {
		l.cutOff++
	}
	return nil
}

// A second answer to a call is logged as an unknown session.
var troubleInLog = regexp.MustCompile(`Unknown session|Maybe forgot|panic|runtime error|internal error|init service failed|did not call skynet.start|error: main.lua`)

func (l *ledger) Write(text []byte) (int, error) {
	if at := troubleInLog.FindIndex(text); at != nil {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.complain(string(text[at[0]:min(at[0]+500, len(text))]))
	}
	return len(text), nil
}

func liveHeap() uint64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}

func TestChaos(t *testing.T) {
	folder, before := t.TempDir(), runtime.NumGoroutine()
	require.NoError(t, os.CopyFS(folder, os.DirFS("testdata/chaos")))
	book := &ledger{open: map[int64]int64{}}
	node, err := Start(Config{
		Script: filepath.Join(folder, "main.lua"), Args: []string{fmt.Sprint(*chaosSeed), fmt.Sprint(chaosTime.Seconds()), filepath.Join(folder, "peer.lua")},
		Modules: map[string]Module{"ledger": book.module()}, Stderr: book,
	})
	require.NoError(t, err)
	for overdue, ended := time.After(*chaosTime+time.Minute), false; !ended; {
		select {
		case <-node.Done():
			ended = true
		case <-time.After(*chaosTime / 10):
			t.Logf("live heap %d KB", liveHeap()>>10)
		case <-overdue:
			book.mu.Lock()
			require.FailNow(t, "a call hangs", book.problems)
		}
	}
	status, err := node.Wait()
	require.NoError(t, err)
	assert.Zero(t, status)
	assert.Empty(t, book.problems)
	t.Logf("%d replies, %d errors; %d rounds completed, %d cut off", book.replies, book.failures, book.completed, book.cutOff)
	assert.Positive(t, min(book.replies, book.failures, book.completed, book.cutOff))
	for deadline := time.Now().Add(time.Minute); runtime.NumGoroutine() > before && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
	assert.LessOrEqual(t, runtime.NumGoroutine(), before)
}
