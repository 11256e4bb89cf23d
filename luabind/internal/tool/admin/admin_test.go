package admin

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"luanet/core"
)

func TestRatesAreByTheTimeBetweenReadings(t *testing.T) {
	var (
		c       census
		h       history
		last    point
		replies replyCounts
	)
	store := c.groupOf("store")
	for second := 2.0; second <= 200; second += 2 {
		store.ended.addCounters(Figures{Messages: 100, Busy: 0.5})
		// The slow replies of the first 100 seconds must leave the mean.
		if second <= 100 {
			store.replies.add(time.Second, 50)
		}
		store.replies.add(time.Millisecond, 49)
		store.replies.add(451*time.Millisecond, 1)
		last, replies = h.read(&c, second, last, replies)
	}
	points, byName := h.latest()
	assert.Len(t, points, 32)
	assert.InDeltaSlice(t, []float64{50, 0.0009, 0.45}, []float64{last.Rate, last.Median, last.Slowest}, 1e-9)
	own := byName["store"]
	assert.InDeltaSlice(t, []float64{50, 0.25, 0.005, 0.01}, []float64{own.Rate, own.Load, own.Mean, own.Reply}, 1e-9)
}

func TestAFullArchiveDropsEarlierErrorsFirst(t *testing.T) {
	text := strings.Repeat("x", maxPartBytes-faultOverhead)
	for _, want := range []struct{ services, each, left int }{{200, 20, 200}, {3000, 1, 1024}} {
		a := archive{records: map[core.Handle]record{}, bytes: want.services * want.each * maxPartBytes}
		for i := range want.services {
			var kept record
			for range want.each {
				kept.faults = append(kept.faults, fault{Time: time.Unix(int64(i), 0), Text: text})
			}
			a.records[core.Handle(i)] = kept
		}
		a.shrink()
		assert.LessOrEqual(t, a.bytes, maxArchiveBytes/2)
		assert.Len(t, a.records, want.left)
		assert.Len(t, a.of(core.Handle(want.services-1)).faults, want.each)
	}
}
