package cluster

import (
	"context"
	"io"
	"log/slog"
	"net"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"luanet/core"
	"luanet/core/cluster/internal/wire"
)

// patience bounds every wait. It is never reached by a test that passes.
const patience = 30 * time.Second

// A rig is a listening node with one service, whose messages the test reads.
type rig struct {
	*Cluster
	t       *testing.T
	address string
	self    core.Handle
	inbox   chan core.Message

	logMu sync.Mutex
	log   strings.Builder
}

func newRig(t *testing.T, options Options) *rig {
	r, node := &rig{t: t, inbox: make(chan core.Message, 4096)}, core.NewNode(core.Options{Workers: 2})
	options.Log = func(_ slog.Level, text string) {
		r.logMu.Lock()
		defer r.logMu.Unlock()
		r.log.WriteString(text + "\n")
	}
	r.Cluster = New(node, options)
	t.Cleanup(r.close)
	service, err := node.Spawn("inbox", core.HandlerFunc(func(_ *core.Worker, m *core.Message) { r.inbox <- *m }))
	require.NoError(t, err)
	r.self = service.Handle()
	require.NoError(t, r.Register("inbox", r.self))
	bound, err := r.Listen("127.0.0.1:0", 0)
	require.NoError(t, err)
	r.address = bound.String()
	return r
}

func (r *rig) close() {
	_ = r.Close()
	r.node.Close()
}

// newPair returns a caller that knows the callee as "far".
func newPair(t *testing.T, options Options) (caller, callee *rig) {
	caller, callee = newRig(t, options), newRig(t, options)
	caller.list(callee.address)
	return caller, callee
}

func (r *rig) list(address string) { require.NoError(r.t, r.Reload(map[string]string{"far": address})) }

func (r *rig) submit(session int32, payload string) error {
	return r.Submit(&Request{Node: "far", To: Address{Name: "@inbox"}, Payload: payload, Source: r.self, Session: session})
}

func (r *rig) call(session int32, payload string) { require.NoError(r.t, r.submit(session, payload)) }

func (r *rig) next() core.Message {
	r.t.Helper()
	select {
	case m := <-r.inbox:
		return m
	case <-time.After(patience):
		require.FailNow(r.t, "no message came", r.logged())
		return core.Message{}
	}
}

func (r *rig) nextFailure() string {
	r.t.Helper()
	m := r.next()
	require.Equal(r.t, core.TypeError, m.Type())
	failure := m.Payload.(*core.Failure)
	return failure.Callee + " " + failure.Reason
}

func (r *rig) reply(request core.Message, payload string) {
	m := core.NewMessage(r.self, core.TypeResponse, request.Session, payload, len(payload))
	require.NoError(r.t, r.node.Send(request.Source, &m))
}

func (r *rig) logged() string {
	r.logMu.Lock()
	defer r.logMu.Unlock()
	return r.log.String()
}

func (r *rig) awaitLog(text string) {
	r.t.Helper()
	require.EventuallyWithT(r.t, func(t *assert.CollectT) { assert.Contains(t, r.logged(), text) }, patience, time.Millisecond)
}

func assertTalks(t *testing.T, caller, callee *rig) {
	t.Helper()
	caller.call(99, "ping")
	request := callee.next()
	require.Equal(t, "ping", request.Payload)
	callee.reply(request, "pong")
	reply := caller.next()
	require.Equal(t, []any{int32(99), "pong"}, []any{reply.Session, reply.Payload})
}

func listen(t *testing.T) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

func TestMessagesOfAnySizeKeepTheirOrder(t *testing.T) {
	caller, callee := newPair(t, Options{})
	size := func(i int) int { return i + i%50/49*100_000 }
	for i := range 1000 {
		caller.call(0, strings.Repeat("x", size(i)))
	}
	for i := range 1000 {
		require.Len(t, callee.next().Payload, size(i))
	}
	assert.Equal(t, uint64(1000), callee.Stats().MessagesIn)
}

func TestAFrozenPeerFailsTheCallAndNothingIsSentTwice(t *testing.T) {
	caller, callee := newPair(t, Options{PeerTimeout: time.Second})
	frozen := listen(t)
	caller.list(frozen.Addr().String())
	caller.call(1, "first")
	assert.Regexp(t, `@inbox on node "far" \(127.0.0.1:\d+\) was cut off.*frozen.*cluster.peer_timeout`, caller.nextFailure())
	caller.call(2, "second")
	for _, payload := range []string{"first", "second"} {
		conn, err := frozen.Accept()
		require.NoError(t, err)
		body, err := wire.NewReader(conn).Next()
		require.NoError(t, err)
		assert.True(t, strings.HasSuffix(string(body), payload), "%q", body)
		require.NoError(t, conn.Close())
	}
	assert.Contains(t, caller.nextFailure(), "was cut off")
	caller.list(callee.address)
	assertTalks(t, caller, callee)
	assert.Equal(t, uint64(2), caller.Stats().FailedCalls)
}

func TestASlowHandlerIsNotAFrozenPeer(t *testing.T) {
	caller, callee := newPair(t, Options{PeerTimeout: time.Second})
	caller.call(1, "take your time")
	request := callee.next()
	// Four answered probes span more than the timeout.
	require.Eventually(t, func() bool { return caller.Stats().MessagesIn >= 4 }, patience, 10*time.Millisecond)
	callee.reply(request, "done")
	assert.Equal(t, "done", caller.next().Payload)
	assert.Empty(t, caller.logged())
	assert.Empty(t, callee.inbox)
}

func TestABadFrameClosesOnlyItsLink(t *testing.T) {
	caller, callee := newPair(t, Options{MaxMessage: 1 << 20})
	assertTalks(t, caller, callee)
	for frame, cause := range map[string]string{
		"\x00\x01\x7f": "malformed frame: unknown request type 0x7f",
		"\x00\x00":     "malformed frame: it is empty",
		"\x00\x01H":    "it greets a harbor",
		"\x16\x03\x01": "it speaks TLS",
		"\x00\x0d\x01\x01\x00\x00\x00\x01\x00\x00\x00\x01\x00\x10\x00": "1048577 bytes is above the limit of 1048576",
	} {
		conn, err := net.Dial("tcp", callee.address)
		require.NoError(t, err)
		_, err = conn.Write([]byte(frame))
		require.NoError(t, err)
		rest, _ := io.ReadAll(conn)
		assert.Empty(t, rest)
		callee.awaitLog(cause)
		require.NoError(t, conn.Close())
	}
	assertTalks(t, caller, callee)
	assert.Equal(t, uint64(1), caller.Stats().Opened)
}

func TestMessagesAboveTheLimitAreRefused(t *testing.T) {
	caller, callee := newPair(t, Options{MaxMessage: 1000})
	require.ErrorContains(t, caller.submit(1, strings.Repeat("x", 1001)), "cluster.max_message")
	caller.call(1, strings.Repeat("x", 1000))
	callee.reply(callee.next(), strings.Repeat("x", 1001))
	assert.Contains(t, caller.nextFailure(), "the reply cannot be sent: a message of 1001 bytes")
	assertTalks(t, caller, callee)
}

func TestAFullLinkRefusesMoreAndLosesNothing(t *testing.T) {
	caller, callee := newRig(t, Options{MaxQueued: 1000}), newRig(t, Options{})
	caller.call(0, strings.Repeat("x", 1000))
	require.ErrorContains(t, caller.submit(0, "more"), "cluster.max_queued")
	caller.list(callee.address)
	assert.Len(t, callee.next().Payload, 1000)
	assertTalks(t, caller, callee)
}

func TestStopWritesOutWhatIsQueued(t *testing.T) {
	caller, callee := newPair(t, Options{})
	for range 200 {
		caller.call(0, strings.Repeat("x", 50_000))
	}
	caller.Stop(context.Background())
	for range 200 {
		require.Len(t, callee.next().Payload, 50_000)
	}
}

func TestAStartingNodeHoldsRequestsForItsNames(t *testing.T) {
	caller, callee := newPair(t, Options{PeerTimeout: 2 * patience})
	callee.Unregister("inbox")
	started := callee.Starting()
	caller.call(0, "early")
	require.Eventually(t, func() bool { return callee.Stats().MessagesIn == 1 }, patience, time.Millisecond)
	require.NoError(t, callee.Register("inbox", callee.self))
	assert.Equal(t, "early", callee.next().Payload)
	started()
	callee.Unregister("inbox")
	caller.call(1, "late")
	assert.Contains(t, caller.nextFailure(), wire.InvalidName)
}

func TestOnlyAnExposedListenerIsWarnedOf(t *testing.T) {
	r := newRig(t, Options{})
	assert.Empty(t, r.logged())
	r.warnIfExposed(&net.TCPAddr{IP: net.IPv4zero, Port: 2528})
	assert.Contains(t, r.logged(), "listening on 0.0.0.0:2528 without TLS")
}

func TestCloseLeavesNoGoroutine(t *testing.T) {
	before := runtime.NumGoroutine()
	caller, callee := newPair(t, Options{})
	assertTalks(t, caller, callee)
	require.NoError(t, caller.Submit(&Request{Node: "unlisted", To: Address{Handle: 1}}))
	caller.close()
	callee.close()
	// Eventually runs its condition on one more.
	assert.Eventually(t, func() bool { return runtime.NumGoroutine() <= before+1 }, patience, time.Millisecond)
}
