package admin

import (
	"context"
	"slices"
	"sync"
	"time"

	"luanet/core"
)

const (
	historyLasts = time.Minute
	readEvery    = time.Second
	// servicesPerSecond spaces the readings of a very large node, each of which visits every service.
	servicesPerSecond = 20_000
)

// A history reads the counters each second, so that rates do not depend on when somebody looks.
type history struct {
	mu     sync.Mutex
	points []point // oldest first
	rates  map[string]rates
}

// A point is the node's traffic since the point before. Times are in seconds.
type point struct {
	Uptime  float64 `json:"uptime"`
	Rate    float64 `json:"rate"`
	Median  float64 `json:"median"`
	Slowest float64 `json:"slowest"` // the 99th percentile of reply times
	byName  map[string]counters
}

type counters struct{ messages, busy, replies, replySeconds float64 }

// rates are those of one name since the last reading. Reply is the mean of a minute, since slow replies are few.
type rates struct {
	Rate  float64 `json:"rate"`
	Load  float64 `json:"load"`
	Mean  float64 `json:"mean"`
	Reply float64 `json:"reply"`
}

func ratio(amount, per float64) float64 {
	if per <= 0 {
		return 0
	}
	return max(amount/per, 0)
}

func (h *history) keep(ctx context.Context, c *census, node *core.Node) {
	var last point
	var replies replyCounts
	for {
		rest := readEvery * time.Duration(1+node.Population()/servicesPerSecond)
		select {
		case <-ctx.Done():
			return
		case <-time.After(min(rest, historyLasts/6)):
			last, replies = h.read(c, node.Uptime().Seconds(), last, replies)
		}
	}
}

func (h *history) read(c *census, uptime float64, last point, lastReplies replyCounts) (now point, replies replyCounts) {
	points, _ := h.latest()
	first, elapsed := point{}, uptime-last.Uptime
	for len(points) > 0 && points[0].Uptime < uptime-historyLasts.Seconds() {
		first, points = points[0], points[1:]
	}
	now, byName := point{Uptime: uptime, byName: map[string]counters{}}, map[string]rates{}
	for _, f := range c.take(countersOf) {
		counts, seconds := c.repliesOf(f.Name).read()
		for i, count := range counts {
			replies[i] += count
		}
		own, before, earliest := counters{float64(f.Messages), f.Busy, float64(counts.total()), seconds}, last.byName[f.Name], first.byName[f.Name]
		messages, busy := own.messages-before.messages, own.busy-before.busy
		now.byName[f.Name], byName[f.Name] = own, rates{
			ratio(messages, elapsed), ratio(busy, elapsed), ratio(busy, messages),
			ratio(own.replySeconds-earliest.replySeconds, own.replies-earliest.replies),
		}
		now.Rate += byName[f.Name].Rate
	}
	recent := replies
	for i, count := range lastReplies {
		recent[i] -= count
	}
	now.Median, now.Slowest = recent.quantile(0.5), recent.quantile(0.99)
	if first.byName != nil {
		points = append([]point{first}, points...) // the minute is measured from it
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.points, h.rates = append(slices.Clip(points), now), byName
	return now, replies
}

// latest returns values that are never changed.
func (h *history) latest() ([]point, map[string]rates) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.points, h.rates
}
