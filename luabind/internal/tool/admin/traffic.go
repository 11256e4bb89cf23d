package admin

import (
	"math"
	"sync"
	"sync/atomic"
	"time"

	"luanet/core"
	"luanet/luabind/internal/host"
)

const (
	// lookingLasts is how long after the dashboard's last request messages are still observed.
	lookingLasts = 5 * time.Second
	maxEdges     = 2000
	// The histogram has this many buckets for each doubling, from 1 ns to about 18 minutes.
	bucketsPerDoubling = 4
	bucketCount        = 40 * bucketsPerDoubling
)

// traffic times messages and counts who sends to whom, only while somebody is looking.
type traffic struct {
	node *host.Node
	// durations are of handlers. The page shows reply times instead, but /api/overview has promised these.
	durations [bucketCount]atomic.Uint64
	edges     sync.Map // edgeKey to *atomic.Uint64
	edgeCount atomic.Int32

	mu       sync.Mutex
	until    *time.Timer
	unlisten func()
}

type edgeKey struct{ from, to string }

type edge struct {
	From     string `json:"from"`
	To       string `json:"to"`
	Messages uint64 `json:"messages"`
}

func (t *traffic) look() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.until != nil {
		t.until.Stop()
	}
	if t.unlisten == nil {
		t.unlisten = t.node.On.Message.Add(t.observe)
	}
	t.until = time.AfterFunc(lookingLasts, t.stop)
}

func (t *traffic) stop() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.unlisten != nil {
		t.unlisten()
		t.unlisten = nil
	}
}

func (t *traffic) observe(s *host.Service, m *core.Message, took time.Duration) {
	t.durations[min(int(math.Log2(float64(max(took, 1)))*bucketsPerDoubling), bucketCount-1)].Add(1)
	if m.Type() == core.TypeResponse || m.Type() == core.TypeError {
		return
	}
	key := edgeKey{t.senderOf(m), s.Name()}
	counter, known := t.edges.Load(key)
	if !known {
		if t.edgeCount.Load() >= maxEdges {
			return
		}
		t.edgeCount.Add(1)
		counter, _ = t.edges.LoadOrStore(key, new(atomic.Uint64))
	}
	counter.(*atomic.Uint64).Add(1)
}

func (t *traffic) senderOf(m *core.Message) string {
	switch sender := t.node.Core.Lookup(m.Source); {
	case m.Type() == core.TypeSocket:
		return "(network)"
	case sender != nil:
		return sender.Name()
	case t.node.Core.IsRemote(m.Source):
		return "(other node)"
	}
	return "(ended)"
}

func (t *traffic) snapshot() (durations []uint64, edges []edge) {
	for i := range t.durations {
		durations = append(durations, t.durations[i].Load())
	}
	edges = []edge{}
	t.edges.Range(func(key, counter any) bool {
		edges = append(edges, edge{key.(edgeKey).from, key.(edgeKey).to, counter.(*atomic.Uint64).Load()})
		return true
	})
	return durations, edges
}
