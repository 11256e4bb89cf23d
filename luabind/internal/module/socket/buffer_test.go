package socket

import (
	"encoding/binary"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"luanet/core/socket"
)

func randomText(random *rand.Rand, longest int) string {
	text := make([]byte, random.IntN(longest+1))
	for i := range text {
		text[i] = "ab\r\n"[random.IntN(4)]
	}
	return string(text)
}

func TestBufferReadsAsOneStringWould(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var b buffer
	var model string
	var got, wanted []string
	for range 20000 {
		switch separator := []string{"\n", "\r\n", "\r\n\r\n"}[random.IntN(3)]; random.IntN(3) {
		case 0:
			piece := randomText(random, 30)
			b.push(piece)
			model += piece
		case 1:
			size := random.IntN(len(model) + 1)
			got, wanted, model = append(got, b.take(size, 0)), append(wanted, model[:size]), model[size:]
		default:
			at := b.find(separator)
			require.Equal(t, strings.Index(model, separator), at)
			if at >= 0 {
				got, wanted, model = append(got, b.take(at, len(separator))), append(wanted, model[:at]), model[at+len(separator):]
			}
		}
	}
	require.Equal(t, wanted, got, "later input must not change what was read")
}

func TestPacketsSurviveAnySplitAndInterleaving(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	wanted, streams := map[socket.ID][]string{}, map[socket.ID][]byte{}
	for range 3000 {
		id, text := socket.ID(random.IntN(3)), randomText(random, 400)
		wanted[id] = append(wanted[id], text)
		streams[id] = append(binary.BigEndian.AppendUint16(streams[id], uint16(len(text))), text...)
	}
	q := packetQueue{partial: map[socket.ID]buffer{}}
	for len(streams[0])+len(streams[1])+len(streams[2]) > 0 {
		id := socket.ID(random.IntN(3))
		size := min(random.IntN(1<<random.IntN(11)+1), len(streams[id]))
		q.cut(id, string(streams[id][:size]))
		streams[id] = streams[id][size:]
	}
	got := map[socket.ID][]string{}
	for _, p := range q.whole {
		got[p.id] = append(got[p.id], p.text)
	}
	require.Equal(t, wanted, got)
	require.Empty(t, q.partial)
}
