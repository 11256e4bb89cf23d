package http

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/codec/codectest"
	"luanet/luabind/internal/lua/vm"
)

func randomBytes(random *rand.Rand, size int) []byte {
	data := make([]byte, size)
	for i := range data {
		data[i] = byte(random.Uint32())
	}
	return data
}

// trickle returns a read function that gives data in pieces of random sizes, and raises at its end.
func trickle(random *rand.Rand, data []byte) lua.LValue {
	return vm.Function("read", func(L *lua.LState) int {
		size := int(vm.Opt(L, 1, vm.CheckInteger, int64(min(len(data), 1+random.IntN(40)))))
		if size > len(data) || len(data) == 0 {
			vm.Raise(L, "end of input")
		}
		piece := data[:size]
		data = data[size:]
		return vm.Return(L, lua.LString(piece))
	})
}

func method(t testing.TB, m *codectest.Module, object lua.LValue, name string, args ...any) ([]lua.LValue, error) {
	methods := vm.GetString(object.(*lua.LUserData).Metatable.(*lua.LTable), "__index").(*lua.LTable)
	return m.Apply(t, vm.GetString(methods, name), append([]any{object}, args...)...)
}

func TestMaskMatchesTheByteByByteDefinition(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for size := range 40 {
		data, key := randomBytes(random, size), [keySize]byte(randomBytes(random, keySize))
		want := bytes.Clone(data)
		for i := range want {
			want[i] ^= key[i%keySize]
		}
		mask(data, key)
		require.Equal(t, want, data)
	}
}

func TestFramesSurviveAnyFragmentsAndAnyReads(t *testing.T) {
	m, random := codectest.Open(t, Open), rand.New(rand.NewPCG(2, 2))
	encode := func(kind string, payload []byte) []byte {
		return []byte(m.Call(t, "frame", kind, payload, random.IntN(2) == 0).String())
	}
	var wire []byte
	var want, got []string
	for _, size := range []int{0, 1, 125, 126, 127, 4000, 65535, 65536, 70000} {
		for _, count := range []int{1, 2, 5} {
			message := randomBytes(random, size)
			for i := range count {
				fragment := encode("binary", message[size*i/count:size*(i+1)/count])
				if i > 0 {
					fragment[0] &^= opcodeBits
					wire, want = append(wire, encode("ping", []byte("between"))...), append(want, "ping between")
				}
				if i < count-1 {
					fragment[0] &^= finalBit
				}
				wire = append(wire, fragment...)
			}
			want = append(want, "binary "+string(message))
		}
	}
	d := &decoder{limit: 70000}
	for len(wire) > 0 {
		size := min(len(wire), 1+random.IntN(1<<random.IntN(14)))
		d.pending.Write(wire[:size])
		wire = wire[size:]
		for {
			opcode, payload, err := d.next()
			require.NoError(t, err)
			if opcode == opContinue {
				break
			}
			got = append(got, kinds[opcode].String()+" "+string(payload))
		}
	}
	require.Equal(t, want, got)
}

func TestDecoderRefusesBeforeThePayloadComes(t *testing.T) {
	for wire, want := range map[string]string{
		"\x82\x7e\x03\xe9":                         "too large",
		"\x82\xff\xff\xff\xff\xff\xff\xff\xff\xff": "too large",
		"\x02\x01a\x80\x7e\x03\xe8":                "too large",
		"\x88\x7e\x03\xe9":                         "too large",
		"\xc1\x01":                                 "extension",
		"\x83\x01":                                 "unknown opcode 3",
		"\x09\x01":                                 "control frame",
		"\x89\x7e\x00\x7e":                         "control frame",
		"\x80\x01":                                 "continues no message",
		"\x01\x01a\x81\x01":                        "inside another",
	} {
		d := &decoder{limit: 1000}
		d.pending.WriteString(wire)
		_, _, err := d.next()
		assert.ErrorContains(t, err, want, "%q", wire)
	}
}

func TestHandshakeAnswerIsTheOneInTheRFC(t *testing.T) {
	m := codectest.Open(t, Open)
	assert.Equal(t, lua.LString("s3pPLMBiTxaQ9kYGzzhZRbK+xOo="), m.Call(t, "handshake_answer", "dGhlIHNhbXBsZSBub25jZQ=="))
}

func TestChunksFromNetHTTPSurviveAnyReads(t *testing.T) {
	m, random := codectest.Open(t, Open), rand.New(rand.NewPCG(3, 3))
	for range 100 {
		var wire, body bytes.Buffer
		chunker := httputil.NewChunkedWriter(&wire)
		for range random.IntN(6) {
			_, err := io.MultiWriter(chunker, &body).Write(randomBytes(random, random.IntN(300)))
			require.NoError(t, err)
		}
		require.NoError(t, chunker.Close())
		got, err := method(t, m, m.Call(t, "reader", trickle(random, wire.Bytes())), "chunks", body.Len())
		require.NoError(t, err)
		require.Equal(t, []lua.LValue{lua.LString(body.String())}, got)
	}
}

func TestHeadLimitIsExactHoweverTheBytesCome(t *testing.T) {
	m, random := codectest.Open(t, Open), rand.New(rand.NewPCG(4, 4))
	head := "GET / HTTP/1.1\r\nPad: " + strings.Repeat("x", 200) + "\r\n\r\n"
	for range 50 {
		for limit, fits := range map[int]bool{len(head): true, len(head) - 1: false} {
			got, err := method(t, m, m.Call(t, "reader", trickle(random, []byte(head+"body"))), "lines", limit)
			require.NoError(t, err)
			require.Equal(t, fits, got[0] != lua.LNil)
		}
	}
}

func FuzzEscapeAgreesWithNetURL(f *testing.F) {
	for _, seed := range []string{"", "a b+c", "%41%zz%4", "100%", "\x00\xff你"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		escaped := codectest.Open(t, Open).Call(t, "escape", text).String()
		plain, err := url.QueryUnescape(escaped)
		require.NoError(t, err)
		require.Equal(t, text, plain)
		require.Equal(t, text, unescape(escaped))
		if want, err := url.QueryUnescape(text); err == nil {
			require.Equal(t, want, unescape(text))
		}
	})
}

func FuzzAWrittenFieldIsOneFieldToNetHTTP(f *testing.F) {
	for _, seed := range [][2]string{{"X-Name", "Ada"}, {"a", "b\r\nc: d"}, {"a: b\r\nc", "d"}, {"a", "b\nc: d"}, {"", ""}} {
		f.Add(seed[0], seed[1])
	}
	f.Fuzz(func(t *testing.T, name, value string) {
		lines, err := codectest.Open(t, Open).Try(t, "format_fields", codectest.Table{"X" + name: value}, ": ")
		if err != nil {
			require.ErrorContains(t, err, "invalid ")
			return
		}
		response, err := http.ReadResponse(bufio.NewReader(strings.NewReader("HTTP/1.1 204 \r\n"+lines[0].String()+"\r\n")), nil)
		if err == nil {
			require.Equal(t, http.Header{http.CanonicalHeaderKey("X" + name): {strings.Trim(value, blanks)}}, response.Header)
		}
	})
}

func FuzzAnyInputIsParsedOrRefused(f *testing.F) {
	f.Add([]byte("POST /a?b=%4 HTTP/1.1\r\nA: b\r\n c\r\na: d\r\n\r\n3;x\r\nabc\r\n0\r\n\r\n"))
	f.Add([]byte("\x01\x81maskx\x89\x00\x80\x7e\x00\x01y"))
	f.Fuzz(func(t *testing.T, data []byte) {
		m := codectest.Open(t, Open)
		for _, name := range []string{"parse_request_line", "split_target", "parse_query", "handshake_answer"} {
			m.Call(t, name, data)
		}
		reader := m.Call(t, "reader", trickle(rand.New(rand.NewPCG(5, 5)), data))
		if lines, err := method(t, m, reader, "lines", 100); err == nil && lines[0] != lua.LNil {
			m.Call(t, "parse_fields", lines[0], 2, codectest.Table{})
		}
		if body, err := method(t, m, reader, "chunks", 100); err == nil {
			require.LessOrEqual(t, len(body[0].String()), 100)
		}
		d := &decoder{limit: 200}
		d.pending.Write(data)
		for opcode, payload, _ := d.next(); opcode != opContinue; opcode, payload, _ = d.next() {
			require.LessOrEqual(t, len(payload), d.limit)
		}
	})
}

func BenchmarkMask(b *testing.B) {
	for _, size := range []int{64, 64 << 10} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			data := make([]byte, size)
			b.SetBytes(int64(size))
			for b.Loop() {
				mask(data, [keySize]byte{1, 2, 3, 4})
			}
		})
	}
}
