package harbor

import (
	"context"
	"fmt"
	"strconv"
	"sync"
	"time"

	"luanet/core"
	"luanet/core/cluster/internal/directory"
)

const (
	counterRange = 1 << 24
	// leastReserve is how many services a node can start while etcd is down, and how many handles
	// a crash skips. It is prime, so that a crash loop that wraps the counter does not repeat itself.
	leastReserve = 65521
	mostReserve  = 1 << 20
)

// Handles keeps a harbor's handles rising across restarts, so that a handle from
// a former life finds no service. It reserves them in etcd ahead of their use.
type Handles struct {
	directory *directory.Directory
	key       string
	low       chan struct{}

	mu sync.Mutex
	// These count on past the 24 bits of a handle.
	first, used, reserved int64
}

// ReserveHandles sets where the node's handles begin. Keep must then run.
func ReserveHandles(ctx context.Context, node *core.Node, d *directory.Directory) (*Handles, error) {
	h := &Handles{directory: d, key: fmt.Sprint("handles/", node.Harbor()), low: make(chan struct{}, 1)}
	stored, err := d.Load(ctx, h.key)
	if err != nil {
		return nil, err
	}
	if stored != "" {
		if h.first, err = strconv.ParseInt(stored, 10, 64); err != nil || h.first < 0 {
			return nil, fmt.Errorf("etcd's key %s holds %q, which is not a count of handles", h.key, stored)
		}
	}
	h.used = h.first
	if err := h.reserve(ctx); err != nil {
		return nil, err
	}
	node.RationHandles(uint32(h.first%counterRange), h.take)
	return h, nil
}

// margin grows with the node's appetite for handles. It expects mu to be held.
func (h *Handles) margin() int64 { return min(leastReserve+h.used-h.first, mostReserve) }

func (h *Handles) take() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.reserved-h.used < h.margin()*3/4 {
		h.Refresh()
	}
	if h.used >= h.reserved {
		return fmt.Errorf("the node has used all the handles that it had reserved, and etcd has not granted more")
	}
	h.used++
	return nil
}

func (h *Handles) reserve(ctx context.Context) error {
	h.mu.Lock()
	wanted := max(h.used+h.margin(), h.reserved)
	h.mu.Unlock()
	if err := h.directory.Store(ctx, h.key, strconv.FormatInt(wanted, 10)); err != nil {
		return err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.reserved = wanted
	return nil
}

// Refresh has the reserve written again soon.
func (h *Handles) Refresh() {
	select {
	case h.low <- struct{}{}:
	default:
	}
}

// Keep tops up the reserve until ctx ends, and then gives back what is unused.
func (h *Handles) Keep(ctx context.Context) {
	var retry <-chan time.Time
	for {
		select {
		case <-h.low:
		case <-retry:
		case <-ctx.Done():
			h.release()
			return
		}
		if h.reserve(ctx) != nil { // the directory reports an outage
			retry = time.After(redialDelay)
		}
	}
}

func (h *Handles) release() {
	h.mu.Lock()
	h.reserved = h.used
	used := h.used
	h.mu.Unlock()
	if h.directory.InTouch() {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_ = h.directory.Store(ctx, h.key, strconv.FormatInt(used, 10)) // the next life skips the reserve otherwise
	}
}
