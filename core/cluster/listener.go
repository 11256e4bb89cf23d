package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"strings"
	"sync/atomic"
	"time"

	"luanet/core/cluster/internal/link"
	"luanet/core/cluster/internal/wire"
)

// DefaultMaxLinks is how many connections a listener serves at once, unless Listen is told.
const DefaultMaxLinks = 1024

// Listen accepts links on an address, and returns the one that it has bound. maxLinks may be zero.
// An address that the cluster already listens on is left as it is.
func (c *Cluster) Listen(address string, maxLinks int) (*net.TCPAddr, error) {
	c.mu.Lock()
	known := c.listeners[address]
	c.mu.Unlock()
	if known != nil {
		return known.Addr().(*net.TCPAddr), nil
	}
	listener, err := net.Listen(networkOf(address), address)
	if err != nil {
		return nil, err
	}
	bound := listener.Addr().(*net.TCPAddr)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closing {
		_ = listener.Close()
		return nil, errors.New("the node is stopping")
	}
	if c.listeners[bound.String()] = listener; !strings.HasSuffix(address, ":0") {
		c.listeners[address] = listener
	}
	c.warnIfExposed(bound)
	release := c.node.HoldClock()
	c.network.Go(func() {
		defer release()
		c.accept(listener, int64(cmp.Or(maxLinks, DefaultMaxLinks)))
	})
	return bound, nil
}

func (c *Cluster) warnIfExposed(bound *net.TCPAddr) {
	if c.network.TLS == nil && !bound.IP.IsLoopback() {
		c.network.Logf(slog.LevelWarn, "cluster: listening on %v without TLS: the protocol has no authentication, "+
			"so whoever can reach that port can call every service of this node", bound)
	}
}

// networkOf keeps 0.0.0.0 to IPv4, where Go would take IPv6 as well.
func networkOf(address string) string {
	if strings.HasPrefix(address, "0.0.0.0:") {
		return "tcp4"
	}
	return "tcp"
}

func (c *Cluster) accept(listener net.Listener, maxLinks int64) {
	var open atomic.Int64
	for {
		conn, err := listener.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil: // out of descriptors, most likely
			c.network.Warnf("cluster: %v", err)
			time.Sleep(100 * time.Millisecond)
		case open.Load() >= maxLinks:
			c.network.Warnf("cluster: refused a link from %v: %d are open, which is the limit", conn.RemoteAddr(), maxLinks)
			_ = conn.Close()
		default:
			open.Add(1)
			c.network.Go(func() {
				defer open.Add(-1)
				if err := c.admit(conn); err != nil {
					c.report(conn.RemoteAddr(), err)
					_ = conn.Close()
				}
			})
		}
	}
}

func (c *Cluster) report(remote net.Addr, cause error) {
	for _, ordinary := range []error{io.EOF, link.ErrPeerClosed, link.ErrStopped, net.ErrClosed, context.Canceled} {
		if errors.Is(cause, ordinary) {
			return
		}
	}
	c.network.Warnf("cluster: closed the link from %v: %v", remote, cause)
}

// admit serves a connection as what its first bytes show it to be. After an error the caller closes it.
func (c *Cluster) admit(conn net.Conn) error {
	ctx, cancel := context.WithTimeout(c.ctx, c.network.Timeout)
	defer cancel()
	secured, err := c.network.Secure(ctx, conn)
	if err != nil {
		return err
	}
	stream := link.NewStream(secured)
	// Skynet connects ahead of its first request, so this wait has no deadline.
	detach := context.AfterFunc(c.ctx, stream.Sever)
	opening := stream.Frames.Opening()
	detach()
	switch {
	case opening == wire.OpensCluster:
		return c.serve(stream)
	case opening == wire.OpensTLS:
		return errors.New("it speaks TLS, which this node's cluster.tls_cert does not turn on")
	case c.discovery == nil:
		return fmt.Errorf("%w: it greets a harbor, and this node is none", wire.ErrMalformed)
	}
	return c.discovery.acceptHarbor(stream)
}
