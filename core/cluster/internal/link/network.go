// Package link is one connection between two nodes: its batched writes, its
// watch for a frozen peer, and its counters. What the frames mean is up to its owner.
package link

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"luanet/core"
)

// ErrStopped ends the links of a node that stops.
var ErrStopped = errors.New("this node has stopped")

// A Network is what the links of one node share. Its exported fields are set before the first link is made.
type Network struct {
	Node *core.Node
	// TLS, unless nil, serves both to dial and to accept.
	TLS *tls.Config
	// Timeout bounds connecting, a peer's silence, and a write that makes no progress.
	Timeout    time.Duration
	MaxMessage int
	// MaxQueued is the unsent bytes at which a link refuses more.
	MaxQueued int
	// Bytes gives a payload's form on the wire, if it has one.
	Bytes func(payload any) (string, bool)
	Log   func(level slog.Level, text string)

	// FailedCalls had no answer because of a link. Dropped counts the sends that are known to be lost.
	FailedCalls, Dropped atomic.Uint64

	mu         sync.Mutex
	links      map[*Link]struct{}
	ended      Traffic
	opened     uint64
	closed     bool
	warnings   map[string]*warning
	goroutines sync.WaitGroup
}

// Traffic counts what has crossed a link.
type Traffic struct {
	MessagesIn, MessagesOut, BytesIn, BytesOut uint64
}

func (t *Traffic) add(more Traffic) {
	t.MessagesIn += more.MessagesIn
	t.MessagesOut += more.MessagesOut
	t.BytesIn += more.BytesIn
	t.BytesOut += more.BytesOut
}

// Encode returns the bytes of a payload that is to leave the node.
func (n *Network) Encode(payload any) (string, error) {
	data, ok := payload.(string)
	if !ok && payload != nil {
		if data, ok = n.Bytes(payload); !ok {
			return "", errors.New("the message holds a pointer, which means nothing on another node")
		}
	}
	if len(data) > n.MaxMessage {
		return "", fmt.Errorf("a message of %d bytes is above the limit of %d (cluster.max_message)", len(data), n.MaxMessage)
	}
	return data, nil
}

// Dial connects to a node, through TLS if that is set.
func (n *Network) Dial(ctx context.Context, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil || n.TLS == nil {
		return conn, err
	}
	config := n.TLS.Clone()
	if config.ServerName == "" {
		config.ServerName, _, _ = net.SplitHostPort(address) // it has just been dialled
	}
	return handshake(ctx, tls.Client(conn, config))
}

// Secure takes an accepted connection through TLS, if that is set.
func (n *Network) Secure(ctx context.Context, conn net.Conn) (net.Conn, error) {
	if n.TLS == nil {
		return conn, nil
	}
	return handshake(ctx, tls.Server(conn, n.TLS))
}

func handshake(ctx context.Context, conn *tls.Conn) (net.Conn, error) {
	if err := conn.HandshakeContext(ctx); err != nil {
		sever(conn)
		return nil, fmt.Errorf("TLS handshake: %w", err)
	}
	return conn, nil
}

// sever closes at once. Closing TLS itself could wait on a frozen peer.
func sever(conn net.Conn) {
	if secure, ok := conn.(*tls.Conn); ok {
		conn = secure.NetConn()
	}
	_ = conn.Close() // the link has ended either way
}

// Go runs work on a goroutine that Close waits for. After Close, it runs it and nobody waits.
func (n *Network) Go(work func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.closed {
		go work()
	} else {
		n.goroutines.Go(work)
	}
}

// Logf writes to the node's log.
func (n *Network) Logf(level slog.Level, format string, args ...any) {
	n.Log(level, fmt.Sprintf(format, args...))
}

type warning struct {
	since time.Time
	count int
}

const (
	warningBurst  = 20
	warningPeriod = 10 * time.Second
)

// Warnf is Logf for what a peer can cause at any rate. It leaves out the lines of one format beyond a burst.
func (n *Network) Warnf(format string, args ...any) {
	n.mu.Lock()
	if n.warnings == nil {
		n.warnings = map[string]*warning{}
	}
	w, leftOut := n.warnings[format], 0
	if w == nil || time.Since(w.since) > warningPeriod {
		if w != nil {
			leftOut = w.count - warningBurst
		}
		w = &warning{since: time.Now()}
		n.warnings[format] = w
	}
	w.count++
	count := w.count
	n.mu.Unlock()
	switch {
	case leftOut > 0:
		n.Logf(slog.LevelWarn, "%s (%d like it were left out)", fmt.Sprintf(format, args...), leftOut)
	case count <= warningBurst:
		n.Logf(slog.LevelWarn, format, args...)
	}
}

// Snapshot returns the links that have not ended, the traffic of all there have been, and how many of those connected.
func (n *Network) Snapshot() (links []*Link, total Traffic, opened uint64) {
	n.mu.Lock()
	defer n.mu.Unlock()
	total = n.ended
	for l := range n.links {
		total.add(l.Traffic())
	}
	return slices.Collect(maps.Keys(n.links)), total, n.opened
}

// Finish writes out what every link has queued, and waits until they have ended or ctx has.
func (n *Network) Finish(ctx context.Context) {
	links, _, _ := n.Snapshot()
	for _, l := range links {
		l.Finish(ErrStopped)
	}
	for _, l := range links {
		select {
		case <-l.Done():
		case <-ctx.Done():
		}
	}
}

// Close ends every link, now and to come, and waits for the goroutines.
func (n *Network) Close() {
	n.mu.Lock()
	n.closed = true
	n.mu.Unlock()
	links, _, _ := n.Snapshot()
	for _, l := range links {
		l.Close(ErrStopped)
	}
	n.goroutines.Wait()
}
