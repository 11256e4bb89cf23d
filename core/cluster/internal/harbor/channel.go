package harbor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"time"

	"luanet/core/cluster/internal/link"
	"luanet/core/cluster/internal/wire"
)

const redialDelay = 500 * time.Millisecond

// A channel is one link to a harbor, from the first message that waits for it until it breaks.
type channel struct {
	router   *Router
	id       uint8
	link     *link.Link
	decoder  *wire.EnvelopeDecoder
	envelope wire.Envelope
	// offer holds the connection that the peer has dialled.
	offer chan *link.Stream

	// These are guarded by the router's lock.
	calls   int
	up      bool
	offered bool
}

// channelTo expects mu to be held.
func (r *Router) channelTo(id uint8) (*channel, error) {
	p := &r.peers[id]
	switch {
	case p.current != nil:
		return p.current, nil
	case r.stopped:
		return nil, link.ErrStopped
	case p.left:
		return nil, errLeft
	}
	c := &channel{router: r, id: id, decoder: wire.NewEnvelopeDecoder(r.network.MaxMessage), offer: make(chan *link.Stream, 1)}
	c.link, p.current = r.network.New(c), c
	r.network.Go(c.run)
	return c, nil
}

// retire ends the channel that is a peer's current one. It expects mu to be held.
func (r *Router) retire(c *channel, cause error) {
	p := &r.peers[c.id]
	if c.link.Close(cause); !errors.Is(cause, link.ErrStopped) && (c.up || !p.down) {
		r.network.Warnf("harbor: no link to %s: %v", r.describe(c.id), cause)
	}
	if !c.up {
		r.network.Dropped.Add(c.link.Traffic().MessagesOut - uint64(c.calls))
	}
	r.abandon(c, cause)
	p.current, p.down = nil, true
	r.announce()
}

func (c *channel) run() {
	r := c.router
	cause := c.link.Run(c.connect)
	r.mu.Lock()
	if r.peers[c.id].current == c {
		r.retire(c, cause)
	}
	r.mu.Unlock()
	select {
	case unused := <-c.offer:
		unused.Sever()
	default:
	}
	if r.dials(c.id) {
		time.AfterFunc(redialDelay, func() { r.redial(c.id) })
	}
}

func (r *Router) redial(id uint8) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.peers[id].member != nil {
		_, _ = r.channelTo(id) // it fails only once the node has stopped
	}
}

func (c *channel) connect(ctx context.Context) (*link.Stream, error) {
	r, timeout := c.router, c.router.network.Timeout
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("it has not connected within %v (cluster.peer_timeout)", timeout))
	defer cancel()
	var member *Member
	var offered bool
	if r.await(ctx, c.id, func(p *peer) bool { member, offered = p.member, c.offered; return member != nil }) != nil {
		return nil, fmt.Errorf("no node with that harbor id has joined within %v (cluster.peer_timeout)", timeout)
	}
	var stream *link.Stream
	var err error
	if !offered {
		stream, err = r.greet(ctx, c.id, member)
	}
	if !r.dials(c.id) {
		stream, err = c.takeOffer(ctx, member, err)
	}
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if p := &r.peers[c.id]; p.current == c {
		c.up, p.down = true, false
		r.announce()
		r.network.Logf(slog.LevelInfo, "harbor: linked to %s", r.describe(c.id))
	}
	return stream, nil
}

// greet dials a harbor. From the higher id that is only a knock: it shows at once
// whether the peer is there, and makes it dial without waiting for its next attempt.
func (r *Router) greet(ctx context.Context, id uint8, member *Member) (*link.Stream, error) {
	conn, err := r.network.Dial(ctx, member.Address)
	if err != nil {
		return nil, err
	}
	stream := link.NewStream(conn)
	detach := context.AfterFunc(ctx, stream.Sever)
	_, err = stream.Write(wire.Hello{From: r.node.Harbor(), Life: r.life, PeerLife: member.Life}.Frame())
	if err == nil {
		_, err = wire.ReadHello(stream.Frames)
	}
	if !detach() {
		return nil, context.Cause(ctx)
	}
	if errors.Is(err, io.EOF) {
		err = errors.New("it refused the link")
	}
	if err != nil || !r.dials(id) {
		stream.Sever()
		return nil, err
	}
	return stream, nil
}

// takeOffer waits for the peer to dial, unless the knock has shown that it will not.
func (c *channel) takeOffer(ctx context.Context, member *Member, knock error) (*link.Stream, error) {
	if knock != nil && len(c.offer) == 0 {
		return nil, knock
	}
	select {
	case stream := <-c.offer:
		return stream, c.router.welcome(stream, member.Life)
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (r *Router) welcome(stream *link.Stream, peerLife uint64) error {
	_, err := stream.Write(wire.Hello{From: r.node.Harbor(), Life: r.life, PeerLife: peerLife}.Frame())
	if err != nil {
		stream.Sever()
	}
	return err
}

// Accept takes over a connection that opens with a harbor's greeting. After an error the caller must close it.
func (r *Router) Accept(ctx context.Context, stream *link.Stream) error {
	hello, err := wire.ReadHello(stream.Frames)
	if err != nil {
		return err
	}
	if hello.PeerLife != r.life {
		return fmt.Errorf("harbor %d looks for a node that had this address before", hello.From)
	}
	listed := func(p *peer) bool { return p.member != nil && p.member.Life == hello.Life }
	// The peer may have heard from etcd sooner than this node.
	_ = r.await(ctx, hello.From, listed)
	r.mu.Lock()
	defer r.mu.Unlock()
	p := &r.peers[hello.From]
	if !listed(p) {
		return fmt.Errorf("etcd does not list it as harbor %d", hello.From)
	}
	if c := p.current; c != nil && c.offered {
		r.retire(c, errors.New("it has lost the link, and opened another"))
	}
	c, err := r.channelTo(hello.From)
	switch {
	case err != nil:
		return err
	case r.dials(hello.From):
		r.network.Go(func() {
			_ = r.welcome(stream, hello.Life) // the peer reports a knock that fails
			stream.Sever()
		})
	default:
		c.offered = true
		c.offer <- stream
	}
	return nil
}

func (c *channel) Receive(body []byte) error {
	arrival, err := c.decoder.Decode(body, &c.envelope)
	switch arrival {
	case wire.ArrivedEnvelope:
		c.link.MessagesIn.Add(1)
		c.router.deliver(&c.envelope)
		c.envelope.Payload = ""
	case wire.ArrivedPing:
		if c.link.Queued() == 0 { // anything else is as good a sign
			c.link.PutFirst((*wire.Queue).Pong)
		}
	}
	return err
}

// Expecting is always true, because services wait to hear that a harbor is down.
func (c *channel) Expecting() bool { return true }

func (c *channel) Probe() { c.link.PutFirst((*wire.Queue).Ping) }

func (c *channel) Describe() (kind, peer string, calls int) {
	c.router.mu.Lock()
	defer c.router.mu.Unlock()
	if member := c.router.peers[c.id].member; member != nil {
		return "harbor", member.Name, c.calls
	}
	return "harbor", c.router.describe(c.id), c.calls
}
