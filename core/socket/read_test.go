package socket

import (
	"math/rand/v2"
	"net"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// withEachReader runs test with the poller, where there is one, and with a goroutine for each connection.
func withEachReader(t *testing.T, test func(o *owner)) {
	t.Run("poller", func(t *testing.T) { test(newRig(t, 0).newOwner()) })
	t.Run("goroutines", func(t *testing.T) {
		o := newRig(t, 0).newOwner()
		o.poller.stop()
		test(o)
	})
}

func TestTheEndThatComesWithTheLastBytesIsSeen(t *testing.T) {
	withEachReader(t, func(o *owner) {
		_, address := o.listen("127.0.0.1")
		for _, reset := range []bool{false, true} {
			peer, err := net.Dial("tcp", address)
			require.NoError(o, err)
			id := ID(o.expect(Accepted).N)
			send(o.T, peer, "last")
			if reset {
				require.NoError(o, peer.(*net.TCPConn).SetLinger(0))
			}
			require.NoError(o, peer.Close())
			o.Start(o.handle, id)
			o.expect(Opened)
			assert.Equal(o, "last", o.expect(Data).Text)
			if reset {
				o.expect(Failed)
			}
			o.expect(Closed)
		}
	})
}

func TestEveryStreamArrivesWholeThroughPauses(t *testing.T) {
	withEachReader(t, func(o *owner) {
		const clients = 300
		random := rand.New(rand.NewPCG(6, 1))
		_, address := o.listen("127.0.0.1")
		wanted, got, peers := map[ID]string{}, map[ID]*strings.Builder{}, map[ID]net.Conn{}
		for range clients {
			peer, err := net.Dial("tcp", address)
			require.NoError(o, err)
			id := ID(o.expect(Accepted).N)
			o.Start(o.handle, id)
			o.expect(Opened)
			wanted[id] = strings.Repeat("0123456", 1+random.IntN(1<<random.IntN(16)))
			got[id], peers[id] = new(strings.Builder), peer
		}
		for id, peer := range peers {
			go func() {
				half := len(wanted[id]) / 2
				_, _ = peer.Write([]byte(wanted[id][:half]))
				_, _ = peer.Write([]byte(wanted[id][half:]))
				_ = peer.Close()
			}()
		}
		for left := clients; left > 0; {
			e := await(o.T, o.events)
			if e.Receive(); e.Kind == Closed {
				require.True(o, wanted[e.ID] == got[e.ID].String(), "socket %d", e.ID)
				left--
				continue
			}
			got[e.ID].WriteString(e.Text)
			if random.IntN(2) == 0 {
				o.Pause(e.ID)
				go o.Resume(e.ID)
			}
		}
	})
}
