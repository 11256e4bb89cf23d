package cluster

import (
	"maps"
	"slices"
	"strings"
	"sync"
)

const boardFolder = "board/"

// A Board holds keys in etcd that every node sees. Each belongs to the first node that asks for it, and ends with that node's lease.
type Board struct {
	d *discovery

	// mu is held while the follower is called.
	mu sync.Mutex
	// early has the keys until there is a follower.
	early    map[string]string
	follower func(key, value string)
}

// Board returns nil unless the node has joined.
func (c *Cluster) Board() *Board {
	if c.discovery == nil {
		return nil
	}
	return &c.discovery.board
}

// Want makes key hold value whenever no other node has the key. It does not wait.
func (b *Board) Want(key, value string) { b.d.directory.Want(boardFolder+key, value) }

// Drop undoes Want.
func (b *Board) Drop(key string) { b.d.directory.Drop(boardFolder + key) }

// Follow tells one follower of each key there is, and then of each change, with "" for a key that has gone.
func (b *Board) Follow(changed func(key, value string)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, key := range slices.Sorted(maps.Keys(b.early)) {
		changed(key, b.early[key])
	}
	b.early, b.follower = nil, changed
}

func (b *Board) changed(key, value string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch key = strings.TrimPrefix(key, boardFolder); {
	case b.follower != nil:
		b.follower(key, value)
	case value == "":
		delete(b.early, key)
	default:
		b.early[key] = value
	}
}
