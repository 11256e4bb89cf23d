package mysql

import (
	"testing"

	"github.com/stretchr/testify/require"

	"luanet/luabind/internal/lua/codec/codectest"
)

func appendPacket(stream, body []byte) []byte {
	return append(le.AppendUint32(stream, uint32(len(body))), body...)
}

func appendNumber(body []byte, number uint64) []byte {
	switch {
	case number < markFile:
		return append(body, byte(number))
	case number < 1<<16:
		return le.AppendUint16(append(body, 0xfc), uint16(number))
	case number < 1<<24:
		return le.AppendUint32(body, uint32(number)<<8|0xfd)
	}
	return le.AppendUint64(append(body, 0xfe), number)
}

func statusPacket(mark byte, s status) []byte {
	body := appendNumber(appendNumber([]byte{mark}, s.affectedRows), s.insertID)
	return append(le.AppendUint16(le.AppendUint16(body, s.flags), s.warnings), s.message...)
}

// randomReply returns the packets of several statements, and how each ends.
func randomReply(r codectest.Random, endsColumns bool) (stream []byte, outcomes []outcome) {
	for range 1 + r.IntN(5) {
		ended := outcome{status{flags: uint16(r.Uint32()) &^ statusTracked, warnings: uint16(r.Uint32())}, r.IntN(2) == 0}
		if !ended.hasRows {
			ended.affectedRows, ended.insertID, ended.message = uint64(r.Integer()), uint64(r.Integer()), r.Bytes(40)
			stream, outcomes = appendPacket(stream, statusPacket(markOK, ended.status)), append(outcomes, ended)
			continue
		}
		stream = appendPacket(appendPacket(stream, []byte{1}), []byte("\x03def"))
		end := statusPacket(markEnd, ended.status)
		if endsColumns {
			end = le.AppendUint16(le.AppendUint16([]byte{markEnd}, ended.warnings), ended.flags)
			stream = appendPacket(stream, end)
		}
		for range r.IntN(4) {
			stream = appendPacket(stream, append([]byte{[]byte{markOK, markFile, 0xfc}[r.IntN(3)]}, r.Bytes(6000)...))
		}
		stream, outcomes = appendPacket(stream, end), append(outcomes, ended)
	}
	return stream, outcomes
}

func TestOutcomesAreFoundHoweverTheStreamIsCut(t *testing.T) {
	for seed := range uint64(300) {
		r := codectest.NewRandom(seed)
		log := replyLog{endsColumns: seed%2 == 0}
		stream, outcomes := randomReply(r, log.endsColumns)
		for len(stream) > 0 {
			count := min(1+r.IntN(1<<r.IntN(14)), len(stream))
			log.feed(stream[:count])
			stream = stream[count:]
		}
		require.Equal(t, outcomes, log.outcomes, "seed %d", seed)
	}
}

func FuzzReplyLog(f *testing.F) {
	stream, _ := randomReply(codectest.NewRandom(1), false)
	f.Add(stream, false)
	f.Fuzz(func(t *testing.T, stream []byte, endsColumns bool) {
		whole, piecemeal := replyLog{endsColumns: endsColumns, tracks: true}, replyLog{endsColumns: endsColumns, tracks: true}
		whole.feed(stream)
		for i := range stream {
			piecemeal.feed(stream[i : i+1])
		}
		require.Equal(t, whole.outcomes, piecemeal.outcomes)
		require.NotNil(t, columnTable(stream))
	})
}
