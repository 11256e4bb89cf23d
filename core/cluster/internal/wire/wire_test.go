package wire

import (
	"bytes"
	"io"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const testLimit = 200_000

func written(write func(q *Queue)) (stream []byte) {
	var q Queue
	write(&q)
	for chunk := q.Take(nil); chunk != nil; chunk = q.Take(nil) {
		stream = append(stream, chunk...)
	}
	return stream
}

// readAll returns the messages of a stream, and the error that ended it.
func readAll[T any](stream []byte, decode func(body []byte, into *T) (bool, error)) (messages []T, err error) {
	for frames := NewReader(bytes.NewReader(stream)); err == nil; {
		var body []byte
		var message T
		var complete bool
		if body, err = frames.Next(); err == nil {
			if complete, err = decode(body, &message); complete {
				messages = append(messages, message)
			}
		}
	}
	return messages, err
}

func readRequests(stream []byte) ([]Request, error) {
	return readAll(stream, NewRequestDecoder(testLimit).Decode)
}

func readAnswers(stream []byte) ([]Answer, error) {
	return readAll(stream, NewAnswerDecoder(testLimit).Decode)
}

func readEnvelopes(stream []byte) ([]Envelope, error) {
	decoder := NewEnvelopeDecoder(testLimit)
	return readAll(stream, func(body []byte, e *Envelope) (bool, error) {
		arrival, err := decoder.Decode(body, e)
		return arrival == ArrivedEnvelope, err
	})
}

// randomPayload is often within a byte of a multiple of PartSize.
func randomPayload(random *rand.Rand) string {
	size := random.IntN(50)
	if random.IntN(2) == 0 {
		size = (1+random.IntN(4))*PartSize + random.IntN(3) - 1
	}
	payload := make([]byte, size)
	for i := 0; i < size; i += 1 + i/64 {
		payload[i] = byte(random.Uint32())
	}
	return string(payload)
}

func TestMessagesComeBackAsWritten(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var requests []Request
	var answers []Answer
	var envelopes []Envelope
	for range 100 {
		r := Request{To: Address{Handle: random.Uint32()}, Send: random.IntN(2) == 0, Payload: randomPayload(random)}
		if random.IntN(2) == 0 {
			r.To, r.Trace = Address{Name: strings.Repeat("n", 1+random.IntN(MaxName))}, strings.Repeat("t", random.IntN(3))
		}
		if !r.Send || r.IsLarge() {
			r.Session = 1 + random.Uint32N(1<<31-1)
		}
		requests = append(requests, r)
		payload := randomPayload(random)
		answers = append(answers, Answer{random.Uint32(), len(payload) <= PartSize && random.IntN(2) == 0, payload})
		envelopes = append(envelopes, Envelope{random.Uint32(), random.Uint32(), random.Int32(), uint8(random.Uint32()), payload})
	}
	assertRoundTrip(t, requests, func(q *Queue, r Request) { q.Request(&r) }, readRequests)
	assertRoundTrip(t, answers, (*Queue).Answer, readAnswers)
	assertRoundTrip(t, envelopes, func(q *Queue, e Envelope) { q.Envelope(&e) }, readEnvelopes)
}

func assertRoundTrip[T comparable](t *testing.T, messages []T, write func(*Queue, T), read func([]byte) ([]T, error)) {
	t.Helper()
	got, err := read(written(func(q *Queue) {
		for _, message := range messages {
			write(q, message)
		}
	}))
	require.Equal(t, io.EOF, err)
	require.Len(t, got, len(messages))
	for i := range messages {
		require.True(t, messages[i] == got[i], "message %d has changed", i)
	}
}

func frames(bodies ...string) []byte {
	return written(func(q *Queue) {
		for _, body := range bodies {
			q.frame(nil, body)
		}
	})
}

func TestBadRequestsAreNamed(t *testing.T) {
	const head = "\x01\x05\x00\x00\x00\x07\x00\x00\x00"
	for cause, stream := range map[string][]byte{
		"it is empty":                         frames(""),
		"unknown request type 0x09":           frames("\x09"),
		"ends inside its header":              frames("\x80\xffshort"),
		"a part has 2 bytes":                  frames("\x02\x01"),
		"the head of a large request has 9":   frames(head),
		"begins a second large message":       frames(head+"\x01\x00\x00\x00", head+"\x01\x00\x00\x00"),
		"4294967295 bytes is above the limit": frames(head + "\xff\xff\xff\xff"),
		"unexpected EOF":                      []byte("\x00\x09cut"),
	} {
		_, err := readRequests(stream)
		assert.ErrorContains(t, err, cause)
	}
}

func TestAnAnnouncedSizeCostsNoMemory(t *testing.T) {
	decoder := NewRequestDecoder(256 << 20)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for session := range uint32(100) {
		head := le.AppendUint32(le.AppendUint32([]byte{requestHead, 1, 0, 0, 0}, session), 256<<20)
		_, err := decoder.Decode(head, &Request{})
		require.NoError(t, err)
	}
	runtime.ReadMemStats(&after)
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(1<<20))
}

func TestNamesInQueries(t *testing.T) {
	for _, length := range []int{1, 31, 32, MaxName} {
		name := strings.Repeat("n", length)
		assert.Equal(t, name, UnpackName(PackName(name)))
		assert.Empty(t, UnpackName(PackName(name)[:length]))
	}
	assert.Equal(t, "\x22\x05\x00\x00\x01", PackHandle(0x01000005))
	assert.Equal(t, "\x32\x05\x00\x00\xff\x00\x00\x00\x00", PackHandle(0xff000005))
}

// The fuzz targets check that whatever a decoder accepts can be written again, and then reads the same.

func FuzzRequests(f *testing.F) {
	f.Add(frames("\x04tag", "\x80\x03@db\x01\x00\x00\x00\x0cx", "\x00\x00\x00\x00\x00\x02\x00\x00\x00\x14db"))
	f.Add(frames("\x41\x05\x00\x00\x00\x07\x00\x00\x00\x03\x00\x00\x00", "\x02\x07\x00\x00\x00a", "\x03\x07\x00\x00\x00bc"))
	f.Fuzz(func(t *testing.T, stream []byte) {
		NewReader(bytes.NewReader(stream)).Opening()
		requests, _ := readRequests(stream)
		for _, r := range requests {
			require.LessOrEqual(t, len(UnpackName(r.Payload)), len(r.Payload))
			if r.Refusal != "" || len(r.Trace) > PartSize {
				continue
			}
			if !r.IsLarge() {
				r.Send = r.Session == 0
			}
			assertRoundTrip(t, []Request{r}, func(q *Queue, r Request) { q.Request(&r) }, readRequests)
		}
	})
}

func FuzzAnswers(f *testing.F) {
	f.Add(frames("\x01\x00\x00\x00\x01ok", "\x02\x00\x00\x00\x00no"))
	f.Add(frames("\x03\x00\x00\x00\x02\x03\x00\x00\x00", "\x03\x00\x00\x00\x03a", "\x03\x00\x00\x00\x04bc"))
	f.Fuzz(func(t *testing.T, stream []byte) {
		answers, _ := readAnswers(stream)
		for _, a := range answers {
			if !a.Failed || len(a.Payload) <= PartSize {
				assertRoundTrip(t, []Answer{a}, (*Queue).Answer, readAnswers)
			}
		}
	})
}

func FuzzEnvelopes(f *testing.F) {
	f.Add(Hello{From: 1, Life: 2, PeerLife: 3}.Frame())
	f.Add(frames("P", "M\x01\x00\x00\x02\x01\x00\x00\x01\x05\x00\x00\x00\x0a\x03\x00\x00\x00a", "Q", "Cbc"))
	f.Fuzz(func(t *testing.T, stream []byte) {
		if hello, err := ReadHello(NewReader(bytes.NewReader(stream))); err == nil {
			require.True(t, bytes.HasPrefix(stream, hello.Frame()))
		}
		envelopes, _ := readEnvelopes(stream)
		assertRoundTrip(t, envelopes, func(q *Queue, e Envelope) { q.Envelope(&e) }, readEnvelopes)
	})
}
