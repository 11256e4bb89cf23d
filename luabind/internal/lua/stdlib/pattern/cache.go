package pattern

import (
	"hash/maphash"
	"strings"
	"sync/atomic"
)

const (
	cacheSlots = 1024
	// maxCachedSource bounds what the cache can hold on to.
	maxCachedSource = 512
)

var cacheSeed = maphash.MakeSeed()

// A Cache keeps recent patterns for any number of goroutines. The zero value is ready.
type Cache struct {
	slots [cacheSlots]atomic.Pointer[Pattern]
}

// Compile is the package's Compile, with memory.
func (c *Cache) Compile(source string) *Pattern {
	if len(source) > maxCachedSource {
		return Compile(source)
	}
	// With two places each, a pair of hot patterns does not keep evicting itself.
	hash := maphash.String(cacheSeed, source)
	first, second := &c.slots[hash%cacheSlots], &c.slots[hash>>32%cacheSlots]
	if p := first.Load(); p != nil && p.source == source {
		return p
	}
	if p := second.Load(); p != nil && p.source == source {
		return p
	}
	p := Compile(strings.Clone(source))
	if !first.CompareAndSwap(nil, p) && !second.CompareAndSwap(nil, p) {
		second.Store(first.Swap(p))
	}
	return p
}
