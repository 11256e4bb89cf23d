package socket

import (
	"context"
	"io"
	"math"
	"math/rand/v2"
	"net"
	"net/netip"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var mebibyte = strings.Repeat("x", 1<<20)

func TestWritesGoOutAfterThePeerEndsItsSide(t *testing.T) {
	o := newRig(t, 0).newOwner()
	id, peer := o.accept()
	send(t, peer, "question")
	require.NoError(t, peer.CloseWrite())
	assert.Equal(t, "question", o.expect(Data).Text)
	o.expect(Closed)
	assert.True(t, o.Write(id, "answer"))
	o.Start(o.handle, id)
	assert.Equal(t, "socket closed", o.expect(Failed).Text)
	o.Close(id)
	answer, err := io.ReadAll(peer)
	require.NoError(t, err)
	assert.Equal(t, "answer", string(answer))
	assert.False(t, o.Write(id, "late"))
	assert.Equal(t, Counts{Open: 1, Accepted: 1, BytesRead: 8, BytesWritten: 6}, o.Counts())
}

func TestResetIsAFailureAndThenAClose(t *testing.T) {
	o := newRig(t, 0).newOwner()
	id, peer := o.accept()
	require.NoError(t, peer.SetLinger(0))
	require.NoError(t, peer.Close())
	assert.Equal(t, "Connection reset by peer", o.expect(Failed).Text)
	o.expect(Closed)
	assert.Zero(t, o.Owner(id))
}

func TestPausedInputGoesToTheNextOwner(t *testing.T) {
	r := newRig(t, 0)
	first, second := r.newOwner(), r.newOwner()
	id, peer := first.accept()
	r.Pause(id)
	send(t, peer, "held")
	r.Start(second.handle, id)
	assert.Equal(t, "transfer", second.expect(Opened).Text)
	assert.Equal(t, "held", second.expect(Data).Text)
	assert.Empty(t, first.events)
}

func TestInputThatTheOwnerHasNotReceivedIsBounded(t *testing.T) {
	o := newRig(t, 0).newOwner()
	id, peer := o.accept()
	const total = 16 << 20
	go func() { _, _ = peer.Write(make([]byte, total)) }()
	o.eventually(func() bool { return o.info(id).Read > unreadLimit/2 })
	assert.Never(t, func() bool { return o.info(id).Read > unreadLimit+bufferSize }, 100*time.Millisecond, 5*time.Millisecond)
	for got := 0; got < total; {
		got += o.expect(Data).N
	}
}

func TestSocketOfAnExitedOwnerEndsWithItsPeer(t *testing.T) {
	o := newRig(t, 0).newOwner()
	id, peer := o.accept()
	go func() {
		_, _ = peer.Write(make([]byte, 4*unreadLimit))
		_ = peer.Close()
	}()
	o.eventually(func() bool { return o.info(id).Read > unreadLimit/2 })
	o.node.Retire(o.handle)
	o.eventually(func() bool { return o.Owner(id) == 0 })
}

func TestWritesStayWholeAndInOrder(t *testing.T) {
	o := newRig(t, 0).newOwner()
	id, peer := o.accept()
	const writes = 600
	var writers sync.WaitGroup
	for name, write := range map[byte]func(ID, string) bool{'a': o.Write, 'b': o.Write, 'c': o.WriteLow, 'd': o.WriteLow} {
		writers.Go(func() {
			random := rand.New(rand.NewPCG(uint64(name), 1))
			for i := range writes {
				body := strings.Repeat(string(name), 1+random.IntN(1<<random.IntN(18)))
				assert.True(t, write(id, body+string(rune('0'+i%10))+"\n"))
			}
		})
	}
	writers.Wait()
	o.Close(id)
	all, err := io.ReadAll(peer)
	require.NoError(t, err)
	counts := map[byte]int{}
	for line := range strings.Lines(string(all)) {
		require.Equal(t, string(rune('0'+counts[line[0]]%10))+"\n", strings.TrimLeft(line, line[:1]))
		counts[line[0]]++
	}
	assert.Equal(t, map[byte]int{'a': writes, 'b': writes, 'c': writes, 'd': writes}, counts)
}

func TestWriteLimitClosesAfterDoublingWarnings(t *testing.T) {
	o := newRig(t, 6<<20).newOwner()
	id, _ := o.accept()
	for writes := 0; o.Write(id, mebibyte[:1<<16]); writes++ {
		require.Less(t, writes, 10000)
	}
	for _, kibibytes := range []int{1024, 2048, 4096} {
		assert.InDelta(t, kibibytes+32, o.expect(Backlog).N, 32)
	}
	assert.Contains(t, o.expect(Failed).Text, "write limit exceeded")
	o.expect(Closed)
	assert.Contains(t, await(t, o.log), "more than 6291456 bytes are queued")
}

func TestStopFlushesToAPeerThatKeepsTalking(t *testing.T) {
	o := newRig(t, 0).newOwner()
	id, peer := o.accept()
	for range 16 {
		require.True(t, o.Write(id, mebibyte))
	}
	o.Pause(id)
	stopped := make(chan bool)
	go func() {
		o.Stop(context.Background())
		close(stopped)
	}()
	for range 16 {
		send(t, peer, "heartbeat")
		_, err := io.CopyN(io.Discard, peer, 1<<20)
		require.NoError(t, err)
	}
	_, err := peer.Read(make([]byte, 1))
	assert.Equal(t, io.EOF, err)
	require.NoError(t, peer.Close())
	await(t, stopped)
	_, err = o.Connect(o.handle, "127.0.0.1", 1)
	assert.ErrorIs(t, err, errStopped)
}

func TestStopListeningKeepsConnections(t *testing.T) {
	o := newRig(t, 0).newOwner()
	_, peer := o.accept()
	o.StopListening()
	_, err := net.Dial("tcp", peer.RemoteAddr().String())
	require.Error(t, err)
	send(t, peer, "still here")
	assert.Equal(t, "still here", o.expect(Data).Text)
}

func TestConnectQueuesEarlyWrites(t *testing.T) {
	for _, host := range []string{"127.0.0.1", "::1"} {
		t.Run(host, func(t *testing.T) {
			listener, err := net.Listen("tcp", net.JoinHostPort(host, "0"))
			if err != nil {
				t.Skip(err)
			}
			o, port := newRig(t, 0).newOwner(), uint16(listener.Addr().(*net.TCPAddr).Port)
			id, err := o.Connect(o.handle, host, port)
			require.NoError(t, err)
			assert.True(t, o.Write(id, "early"))
			assert.Equal(t, host, o.expect(Opened).Text)
			o.Close(id)
			o.expect(Closed)
			peer, err := listener.Accept()
			require.NoError(t, err)
			got, err := io.ReadAll(peer)
			require.NoError(t, err)
			assert.Equal(t, "early", string(got))
			require.NoError(t, peer.Close())

			require.NoError(t, listener.Close())
			_, err = o.Connect(o.handle, host, port)
			require.NoError(t, err)
			assert.Equal(t, "Connection refused", o.expect(Failed).Text)
		})
	}
}

func TestDatagramsKeepTheirBounds(t *testing.T) {
	o := newRig(t, 0).newOwner()
	loopback := netip.MustParseAddrPort("127.0.0.1:0")
	peer, err := net.ListenUDP("udp4", net.UDPAddrFromAddrPort(loopback))
	require.NoError(t, err)
	defer func() { _ = peer.Close() }()
	require.NoError(t, peer.SetDeadline(time.Now().Add(patience)))
	peerAddress := peer.LocalAddr().(*net.UDPAddr).AddrPort()
	id, err := o.ListenUDP(o.handle, loopback)
	require.NoError(t, err)
	require.True(t, o.SetPeer(id, peerAddress))

	space := make([]byte, bufferSize)
	for _, size := range []int{0, 1, 8000} {
		require.True(t, o.Write(id, mebibyte[:size]))
		n, from, err := peer.ReadFromUDPAddrPort(space)
		require.NoError(t, err)
		_, err = peer.WriteToUDPAddrPort(space[:n], from)
		require.NoError(t, err)
		echo := o.expect(Datagram)
		assert.Equal(t, size, echo.N)
		assert.Equal(t, peerAddress, echo.From)
	}
	o.Write(id, mebibyte[:70000])
	assert.Contains(t, await(t, o.log), "dropped a datagram of 70000 bytes")
}

func TestIDsWrapPastThoseInUse(t *testing.T) {
	o := newRig(t, 0).newOwner()
	first, _ := o.listen("127.0.0.1")
	o.lastID = math.MaxInt32 - 1
	last, _ := o.listen("127.0.0.1")
	wrapped, _ := o.listen("127.0.0.1")
	assert.Equal(t, []ID{1, math.MaxInt32, 2}, []ID{first, last, wrapped})
}
