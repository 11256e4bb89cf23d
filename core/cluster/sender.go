package cluster

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"

	"luanet/core"
	"luanet/core/cluster/internal/link"
	"luanet/core/cluster/internal/wire"
)

// probePayload asks for a name that nobody has. Skynet answers that too, and without running any handler.
var probePayload = wire.PackName("luanet.probe")

// A caller waits for an answer.
type caller struct {
	source, via core.Handle
	session     int32
	callee      Address
}

// A sender is one outgoing link, and the calls that wait on it.
type sender struct {
	cluster *Cluster
	peer    *peer
	link    *link.Link
	decoder *wire.AnswerDecoder
	answer  wire.Answer
	// located is closed once address is set, which takes both the cluster's lock and mu.
	located chan struct{}
	address string

	mu    sync.Mutex
	calls map[uint32]caller // by the session on the wire
	probe uint32            // the session of the last one
	sends int
	// retired is set when the peer stops giving this sender requests.
	retired bool
}

// startSender expects mu to be held.
func (c *Cluster) startSender(p *peer) *sender {
	s := &sender{
		cluster: c, peer: p, decoder: wire.NewAnswerDecoder(c.network.MaxMessage),
		located: make(chan struct{}), calls: map[uint32]caller{},
	}
	s.link = c.network.New(s)
	if address := p.address(); address != "" {
		s.locate(address)
	}
	p.sender.Store(s)
	c.network.Go(s.run)
	return s
}

// locate expects the cluster's lock to be held.
func (s *sender) locate(address string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.address = address
	close(s.located)
}

// submit reports whether the sender took the request.
func (s *sender) submit(r *Request) bool {
	request := wire.Request{To: wire.Address{Handle: uint32(r.To.Handle), Name: r.To.Name}, Send: r.Session == 0, Payload: r.Payload, Trace: r.Trace}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.retired {
		return false
	}
	if !request.Send || request.IsLarge() {
		request.Session = s.freeSession()
	}
	if request.Send {
		s.sends++
	} else {
		s.calls[request.Session] = caller{r.Source, r.Via, r.Session, r.To}
	}
	s.link.Put(func(q *wire.Queue) { q.Request(&request) })
	return true
}

// freeSession skips a call that has waited while the counter came round. It expects mu to be held.
func (s *sender) freeSession() uint32 {
	for {
		session := s.peer.nextSession()
		if _, taken := s.calls[session]; !taken {
			return session
		}
	}
}

func (s *sender) run() {
	cause := s.link.Run(s.connect)
	network, connected := s.cluster.network, s.link.Connected()
	failed := s.abandon(cause)
	s.mu.Lock()
	sends, label := s.sends, s.label()
	s.mu.Unlock()
	switch quiet := errors.Is(cause, link.ErrStopped) || errors.Is(cause, errRetired) || errors.Is(cause, errMoved) || errors.Is(cause, errSwitchedOff); {
	case !connected && sends > 0:
		network.Dropped.Add(uint64(sends))
		network.Warnf("cluster: dropped %d sends to node %s: %v", sends, label, cause)
	case quiet || errors.Is(cause, link.ErrPeerClosed) && failed == 0:
	case connected:
		network.Warnf("cluster: closed the link to node %s: %v", label, cause)
	case !s.peer.failing.Swap(true):
		network.Logf(slog.LevelWarn, "cluster: cannot reach node %s: %v", label, cause)
	}
}

func (s *sender) connect(ctx context.Context) (*link.Stream, error) {
	network := s.cluster.network
	if err := s.awaitAddress(ctx); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, network.Timeout)
	defer cancel()
	conn, err := network.Dial(ctx, s.address)
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("%w after %v (cluster.peer_timeout)", err, network.Timeout)
	}
	if err != nil {
		return nil, err
	}
	s.peer.failing.Store(false)
	return link.NewStream(conn), nil
}

// awaitAddress waits as skynet does for a reload, but under discovery only for a time.
func (s *sender) awaitAddress(ctx context.Context) error {
	if timeout := s.cluster.network.Timeout; s.cluster.discovery != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, timeout, fmt.Errorf("no node of that name has joined within %v (cluster.peer_timeout)", timeout))
		defer cancel()
	}
	select {
	case <-s.located:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// label expects mu to be held.
func (s *sender) label() string {
	if s.address == "" {
		return fmt.Sprintf("%q", s.peer.name)
	}
	return fmt.Sprintf("%q (%s)", s.peer.name, s.address)
}

var errRetired = errors.New("the link is no longer needed")

// retire takes no more requests, and ends the link after the last answer.
func (s *sender) retire() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.peer.sender.CompareAndSwap(s, nil)
	if s.retired = true; len(s.calls) == 0 {
		s.link.Finish(errRetired)
	}
}

// dismiss fails the calls now. What is queued still goes out, if there is somewhere for it to go. It expects the cluster's lock to be held.
func (s *sender) dismiss(cause error) {
	if s.abandon(cause); s.address == "" {
		s.link.Close(cause)
	} else {
		s.link.Finish(cause)
	}
}

// abandon takes no more requests and fails the calls. It returns how many there were.
func (s *sender) abandon(cause error) int {
	s.mu.Lock()
	s.peer.sender.CompareAndSwap(s, nil)
	calls, label := s.calls, s.label()
	s.calls, s.retired = nil, true
	s.mu.Unlock()
	s.cluster.network.FailedCalls.Add(uint64(len(calls)))
	reason, connected := "cannot be reached: "+cause.Error(), s.link.Connected()
	if connected {
		reason = "was cut off before it replied: " + cause.Error()
	}
	for _, session := range slices.Sorted(maps.Keys(calls)) {
		s.cluster.fail(calls[session], label, reason, !connected && s.link.Context().Err() != nil)
	}
	return len(calls)
}

func (s *sender) Receive(body []byte) error {
	complete, err := s.decoder.Decode(body, &s.answer)
	if !complete {
		return err
	}
	answer := s.answer
	s.answer.Payload = ""
	s.link.MessagesIn.Add(1)
	s.mu.Lock()
	waiting, found := s.calls[answer.Session]
	delete(s.calls, answer.Session)
	if s.retired && found && len(s.calls) == 0 {
		s.link.Finish(errRetired)
	}
	var label string
	if answer.Failed || !found {
		label = s.label()
	}
	expected := s.retired || answer.Session != 0 && answer.Session == s.probe
	s.mu.Unlock()
	switch c := s.cluster; {
	case found && answer.Failed:
		c.fail(waiting, label, "failed: "+answer.Payload, false)
	case found:
		m := core.NewMessage(waiting.via, core.TypeResponse, waiting.session, answer.Payload, len(answer.Payload))
		_ = c.node.Send(waiting.source, &m) // the caller may be gone
	case expected:
	case answer.Failed:
		c.network.Warnf("cluster: node %s refused a send: %.200s", label, answer.Payload)
	default:
		c.network.Warnf("cluster: node %s answered unknown session %d", label, answer.Session)
	}
	return nil
}

func (s *sender) Expecting() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.calls) > 0
}

func (s *sender) Probe() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.probe = s.freeSession()
	s.link.PutFirst(func(q *wire.Queue) { q.Request(&wire.Request{Session: s.probe, Payload: probePayload}) })
}

func (s *sender) Describe() (kind, peer string, calls int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return "outgoing", s.peer.name, len(s.calls)
}
