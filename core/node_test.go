package core

import (
	"log/slog"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const patience = 30 * time.Second

func startNode(t testing.TB, options Options) *Node {
	n := NewNode(options)
	t.Cleanup(n.Close)
	return n
}

func spawnFunc(t testing.TB, n *Node, handle HandlerFunc) Handle {
	s, err := n.Spawn("test", handle)
	require.NoError(t, err)
	return s.Handle()
}

func post(n *Node, from, to Handle, session int32) error {
	m := NewMessage(from, TypeLua, session, nil, 0)
	return n.Send(to, &m)
}

func receive[T any](t testing.TB, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(patience):
		require.FailNow(t, "nothing came")
	}
	return value
}

func inbox(t testing.TB, n *Node) (Handle, <-chan Message) {
	messages := make(chan Message, 1<<12)
	return spawnFunc(t, n, func(_ *Worker, m *Message) { messages <- *m }), messages
}

func TestOrderPerSenderAndOneWorkerPerService(t *testing.T) {
	const senders, sinks, each = 8, 4, 5000
	n := startNode(t, Options{Workers: 40})
	done := make(chan bool, sinks)
	var targets []Handle
	for range sinks {
		var inside atomic.Int32
		last, left, good := map[Handle]int32{}, senders*each, true // unguarded, so the race detector watches too
		targets = append(targets, spawnFunc(t, n, func(_ *Worker, m *Message) {
			good = inside.Add(1) == 1 && good && m.Session == last[m.Source]+1
			last[m.Source] = m.Session
			if inside.Add(-1); left == 1 {
				done <- good
			}
			left--
		}))
	}
	for range senders {
		var self Handle
		self = spawnFunc(t, n, func(w *Worker, m *Message) {
			next := NewMessage(self, TypeLua, m.Session+1, nil, 0)
			for _, to := range targets {
				assert.NoError(t, w.Send(to, &next))
			}
			if next.Session < each {
				assert.NoError(t, w.Send(self, &next))
			}
		})
		require.NoError(t, post(n, 0, self, 0))
	}
	for range sinks {
		assert.True(t, receive(t, done))
	}
}

func TestEachWeightTakesItsBatch(t *testing.T) {
	var weights []int
	for _, index := range []int{0, 3, 4, 7, 8, 15, 16, 23, 24, 31, 32, 100} {
		weights = append(weights, weightOf(index))
	}
	assert.Equal(t, []int{-1, -1, 0, 0, 1, 1, 2, 2, 3, 3, 0, 0}, weights)

	for _, want := range []struct{ weight, length, batch int }{{-1, 64, 1}, {0, 64, 64}, {1, 64, 32}, {2, 64, 16}, {3, 64, 8}, {3, 5, 1}} {
		handled := 0
		s := &Service{handler: HandlerFunc(func(*Worker, *Message) { handled++ })}
		for range want.length {
			_, err := s.mailbox.push(&Message{}, 0)
			require.NoError(t, err)
		}
		w := &Worker{node: &Node{}, weight: want.weight}
		w.node.queue.push(&Service{name: "another that waits"})
		more := w.turn(s)
		assert.Equal(t, want.batch, handled, want)
		assert.Equal(t, want.batch < want.length, more, want)
	}
}

func TestAWorkerMovesOnOnlyIfAnotherMailboxWaits(t *testing.T) {
	w, held, other := &Worker{node: &Node{}}, &Service{name: "held"}, &Service{name: "other"}
	assert.Same(t, held, w.next(held))
	w.node.queue.push(other)
	assert.Same(t, other, w.next(held))
	assert.Same(t, held, w.next(other))
}

func TestNoWakeUpIsLost(t *testing.T) {
	for _, workers := range []int{1, 2, 8} {
		n := startNode(t, Options{Workers: workers})
		var group sync.WaitGroup
		for range 3 {
			to, messages := inbox(t, n)
			// Each send finds the workers asleep, or on their way there.
			group.Go(func() {
				for range 3000 {
					assert.NoError(t, post(n, 0, to, 0))
					<-messages
				}
			})
		}
		finished := make(chan struct{})
		go func() {
			group.Wait()
			close(finished)
		}()
		receive(t, finished)
	}
}

func TestEveryCallToARetiringServiceEndsOnce(t *testing.T) {
	n := startNode(t, Options{})
	caller, replies := inbox(t, n)
	for range 200 {
		callee := spawnFunc(t, n, func(w *Worker, m *Message) {
			reply := NewMessage(0, TypeResponse, m.Session, nil, 0)
			assert.NoError(t, w.Send(m.Source, &reply))
		})
		go n.Retire(callee)
		accepted := int32(0)
		for accepted < 1000 && post(n, caller, callee, accepted+1) == nil {
			accepted++
		}
		for session := int32(1); session <= accepted; session++ {
			if m := receive(t, replies); m.Session != session {
				require.Equal(t, session, m.Session)
			}
		}
	}
	assert.Empty(t, replies)
}

func TestTimersFireInOrder(t *testing.T) {
	n := startNode(t, Options{Simulation: NewSimulation(time.Now(), func() {})})
	to, messages := inbox(t, n)
	setter := spawnFunc(t, n, func(*Worker, *Message) {
		for session, ticks := range []int64{3, 1, 3, 0, 1} {
			n.After(ticks, to, int32(session))
		}
		assert.True(t, n.Cancel(n.After(2, to, 9)))
	})
	require.NoError(t, post(n, 0, setter, 0))
	for _, session := range []int32{3, 1, 4, 0, 2} {
		assert.Equal(t, session, receive(t, messages).Session)
	}
}

func TestHeldWorkersStarveNobodyAndAreLogged(t *testing.T) {
	log, release := make(chan string, 1000), make(chan struct{})
	n := startNode(t, Options{Workers: 1, StallAfter: 20 * time.Millisecond, Log: func(_ Handle, _ slog.Level, text string) {
		select {
		case log <- text:
		default:
		}
	}})
	defer close(release)
	stuck := spawnFunc(t, n, func(*Worker, *Message) { <-release })
	other, messages := inbox(t, n)
	require.NoError(t, post(n, other, stuck, 0))
	require.NoError(t, post(n, 0, other, 0))
	receive(t, messages)
	assert.Contains(t, receive(t, log), "A message from [ :00000002 ] to [ :00000001 ] maybe in an endless loop")
	for range overloadLength + 1 {
		require.NoError(t, post(n, 0, stuck, 0))
	}
	for line := ""; !strings.Contains(line, "May overload, message queue length = 1025 in test"); {
		line = receive(t, log)
	}
}

func TestAClosedNodeLeavesNoGoroutine(t *testing.T) {
	before := runtime.NumGoroutine()
	n := NewNode(Options{Workers: 8})
	to, messages := inbox(t, n)
	n.After(1, to, 1)
	n.After(1000, to, 2)
	receive(t, messages)
	n.Close()
	for deadline := time.Now().Add(patience); runtime.NumGoroutine() > before && time.Now().Before(deadline); {
		runtime.Gosched()
	}
	assert.LessOrEqual(t, runtime.NumGoroutine(), before)
}

func benchmarkSends(b *testing.B, senders, receivers int) {
	n := startNode(b, Options{})
	var handled sync.WaitGroup
	targets := make([]Handle, receivers)
	for i := range targets {
		targets[i] = spawnFunc(b, n, func(*Worker, *Message) { handled.Done() })
	}
	b.ReportAllocs()
	handled.Add(b.N / senders * senders)
	for range senders {
		go func() {
			for i := range b.N / senders {
				_ = post(n, 0, targets[i%receivers], 0)
			}
		}()
	}
	handled.Wait()
}

func BenchmarkOneToOne(b *testing.B)   { benchmarkSends(b, 1, 1) }
func BenchmarkManyToOne(b *testing.B)  { benchmarkSends(b, 8, 1) }
func BenchmarkManyToMany(b *testing.B) { benchmarkSends(b, 8, 64) }
