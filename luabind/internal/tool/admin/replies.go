package admin

import (
	"slices"
	"sync/atomic"
	"time"
)

const stepsPerDecade = 10

// replyBounds are the upper bounds of the buckets, from a microsecond to a quarter of an hour.
var replyBounds = func() (bounds [9 * stepsPerDecade]time.Duration) {
	tenths := [stepsPerDecade]time.Duration{10, 12, 15, 20, 25, 30, 40, 50, 60, 80}
	for i := range bounds {
		if bounds[i] = tenths[i%stepsPerDecade] * 100; i >= stepsPerDecade {
			bounds[i] = 10 * bounds[i-stepsPerDecade]
		}
	}
	return bounds
}()

// exportedBounds are the fewer that Prometheus gets, in seconds.
var exportedBounds = []float64{.0001, .001, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 60}

// replyTimes is a histogram of the time from a request to its reply. The last bucket has all that are slower.
type replyTimes struct {
	buckets [len(replyBounds)]atomic.Uint64
	micros  atomic.Int64 // nanoseconds would overflow within days on a node with many slow calls
}

func (r *replyTimes) add(took time.Duration, weight int) {
	bucket, _ := slices.BinarySearch(replyBounds[:len(replyBounds)-1], took)
	r.buckets[bucket].Add(uint64(weight))
	r.micros.Add(took.Round(time.Microsecond).Microseconds() * int64(weight))
}

// replyCounts are the buckets of replyTimes at one moment, or the difference between two.
type replyCounts [len(replyBounds)]uint64

func (r *replyTimes) read() (counts replyCounts, seconds float64) {
	for i := range counts {
		counts[i] = r.buckets[i].Load()
	}
	return counts, float64(r.micros.Load()) / 1e6
}

func (c *replyCounts) total() (total uint64) {
	for _, count := range c {
		total += count
	}
	return total
}

// quantile returns seconds, or zero if there was no reply.
func (c *replyCounts) quantile(share float64) float64 {
	left, lower := share*float64(c.total()), 0.0
	for i, count := range c {
		upper := replyBounds[i].Seconds()
		if left -= float64(count); left <= 0 && count > 0 {
			return (lower + upper) / 2
		}
		lower = upper
	}
	return 0
}

func (c *replyCounts) exported() map[float64]uint64 {
	cumulative := map[float64]uint64{}
	for _, bound := range exportedBounds {
		for i := 0; replyBounds[i].Seconds() <= bound; i++ {
			cumulative[bound] += c[i]
		}
	}
	return cumulative
}
