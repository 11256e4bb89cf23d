package datasheet

import (
	"encoding/hex"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"luanet/luabind/internal/lua/codec/codectest"
)

var sample = codectest.Table{int64(1): true, int64(2): 0.5, int64(3): "a", int64(4): codectest.Table{"a": int64(-2)}}

func TestCompiledSheetHasSkynetsBytes(t *testing.T) {
	compiled := codectest.Open(t, Open).Call(t, "dump", sample).String()
	require.Equal(t,
		"4000000002000000000000001c000000040000000000000003020504000000010000003f000000000100000000000000010000000100000000000000feffffff6100",
		hex.EncodeToString([]byte(compiled)))
}

func randomSheet(r codectest.Random, depth int) codectest.Table {
	text := func() string { return strings.ReplaceAll(r.Bytes(6), "\x00", "") }
	value := func() any {
		if depth > 0 && r.IntN(3) == 0 {
			return randomSheet(r, depth-1)
		}
		return []any{r.IntN(2) == 0, int64(int32(r.Integer())), float64(r.IntN(1000)) + 0.25, text()}[r.IntN(4)]
	}
	sheet := r.List(5, value)
	for range r.IntN(5) {
		sheet[text()] = value()
	}
	return sheet
}

func TestSheetsSurviveCompiling(t *testing.T) {
	sheets := codectest.Open(t, Open)
	for seed := range uint64(300) {
		sheet := randomSheet(codectest.NewRandom(seed), 3)
		require.Equal(t, sheet, codectest.ToGo(sheets.Call(t, "undump", sheets.Call(t, "dump", sheet))), "seed %d", seed)
	}
}

func TestEveryCutOfASheetIsRefusedWithItsPlace(t *testing.T) {
	sheets := codectest.Open(t, Open)
	compiled := sheets.Call(t, "dump", sample).String()
	for length := range len(compiled) {
		_, err := sheets.Try(t, "undump", compiled[:length])
		require.ErrorContains(t, err, "invalid datasheet at byte ")
	}
}

func TestASheetInsideItselfIsRefused(t *testing.T) {
	var data []byte
	for _, value := range []uint32{0, 1, 0, 1, 0, sheetTable, 0} {
		data = le.AppendUint32(data, value)
	}
	sheets := codectest.Open(t, Open)
	_, err := sheets.Try(t, "undump", data)
	require.ErrorContains(t, err, "at byte 13: tables overlap")
	_, err = sheets.Try(t, "undump", append(data, make([]byte, 1<<16)...))
	require.ErrorContains(t, err, "at byte 25: tables nest too deep")
}

func FuzzUndump(f *testing.F) {
	sheets := codectest.Open(f, Open)
	f.Add([]byte(sheets.Call(f, "dump", sample).String()))
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, err := sheets.Try(t, "undump", data); err != nil {
			require.ErrorContains(t, err, "invalid datasheet at byte ")
		}
	})
}
