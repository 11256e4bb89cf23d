package core

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMailboxBehavesLikeAList(t *testing.T) {
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 1))
		var box mailbox
		var model []int32
		scheduled, next := false, int32(0)
		for range 60 {
			for range random.IntN(1 << random.IntN(13)) {
				next++
				result, err := box.push(&Message{Session: next}, 0)
				if err != nil || result.mustSchedule == scheduled {
					require.FailNow(t, "wrong push", "seed %d: %v, %+v", seed, err, result)
				}
				model, scheduled = append(model, next), true
			}
			for range min(random.IntN(1<<random.IntN(14)), len(model)) {
				var m Message
				length := box.begin(&m, 0)
				if scheduled = box.finish(0); length != len(model) || m.Session != model[0] || scheduled != (length > 1) {
					require.FailNow(t, "wrong take", "seed %d: message %d of %d", seed, m.Session, length)
				}
				model = model[1:]
			}
			require.LessOrEqual(t, len(box.ring), max(8*len(model), largestIdleRing), "the ring shrinks after a burst")
		}
		box.close()
		require.Len(t, box.drain(), len(model))
	}
}

func TestMailboxReportsEachDoubling(t *testing.T) {
	var box mailbox
	var reported []int
	for range 5000 {
		if result, _ := box.push(&Message{}, 0); result.overload > 0 {
			reported = append(reported, result.overload)
		}
	}
	assert.Equal(t, []int{1025, 2049, 4097}, reported)
}

func TestMessageKeepsTypeAndSizeInOneWord(t *testing.T) {
	m := NewMessage(0x07000001, 255, 1, nil, 1<<40)
	assert.Equal(t, []any{Type(255), 1 << 40, uint8(7)}, []any{m.Type(), m.Size(), m.Source.Harbor()})
}
