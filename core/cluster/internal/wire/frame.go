// Package wire reads and writes the frames of skynet's cluster protocol, and
// those that luanet adds for harbor links.
//
// A frame is a 2-byte big-endian length and a body whose integers are little-endian.
package wire

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
)

const (
	// PartSize is the most payload that a frame written here carries.
	PartSize = 32 << 10
	// MaxName is the length of the longest service name.
	MaxName = 255

	lengthSize = 2
	maxFrame   = lengthSize + 1<<16 - 1
	// A chunk is what one write takes. It has room for any frame.
	chunkSize = 96 << 10
)

var le = binary.LittleEndian

// ErrMalformed is wrapped by every error that is the fault of the bytes.
var ErrMalformed = errors.New("malformed frame")

func malformed(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrMalformed, fmt.Sprintf(format, args...))
}

func tooLarge(size uint32, limit int) error {
	return fmt.Errorf("a message of %d bytes is above the limit of %d (cluster.max_message)", size, limit)
}

// A Reader splits a stream into frames.
type Reader struct{ in *bufio.Reader }

// NewReader returns a reader of the frames in stream.
func NewReader(stream io.Reader) *Reader { return &Reader{bufio.NewReaderSize(stream, maxFrame)} }

// Next returns the next frame's body, which is good until the call after. It returns io.EOF only between frames.
func (r *Reader) Next() ([]byte, error) {
	frame, err := r.in.Peek(lengthSize)
	if err == nil {
		frame, err = r.in.Peek(lengthSize + int(binary.BigEndian.Uint16(frame)))
	}
	if err == io.EOF && len(frame) > 0 {
		err = io.ErrUnexpectedEOF
	}
	if err != nil {
		return nil, err
	}
	_, _ = r.in.Discard(len(frame)) // buffered, so it cannot fail
	return frame[lengthSize:], nil
}

// An Opening is what a connection turns out to be, by its first bytes.
type Opening int

// The openings. A TLS record would be a malformed request, so none can be taken for another.
const (
	OpensCluster Opening = iota
	OpensHarbor
	OpensTLS
)

// Opening waits for the first bytes, and leaves them to be read.
func (r *Reader) Opening() Opening {
	if length, _ := r.in.Peek(lengthSize); string(length) == "\x00\x00" {
		return OpensCluster
	}
	start, _ := r.in.Peek(lengthSize + 1) // Next meets any error again
	switch {
	case string(start) == "\x16\x03\x01":
		return OpensTLS
	case len(start) > lengthSize && start[lengthSize] == harborHello:
		return OpensHarbor
	}
	return OpensCluster
}

// A Queue holds frames that wait to be written, packed into chunks. The zero value is empty.
type Queue struct {
	chunks [][]byte
	spare  []byte
	size   int
}

// Size returns the bytes queued.
func (q *Queue) Size() int { return q.size }

func (q *Queue) frame(head []byte, payload string) {
	length := len(head) + len(payload)
	if n := len(q.chunks); n == 0 || len(q.chunks[n-1])+lengthSize+length > chunkSize {
		q.chunks, q.spare = append(q.chunks, q.spare), nil
	}
	chunk := &q.chunks[len(q.chunks)-1]
	*chunk = binary.BigEndian.AppendUint16(slices.Grow(*chunk, lengthSize+length), uint16(length))
	*chunk = append(append(*chunk, head...), payload...)
	q.size += lengthSize + length
}

// parts writes payload in pieces. Each has head before it, and the last has lastKind at head[kindAt].
func (q *Queue) parts(head []byte, kindAt int, lastKind byte, payload string) {
	for ; len(payload) > PartSize; payload = payload[PartSize:] {
		q.frame(head, payload[:PartSize])
	}
	head[kindAt] = lastKind
	q.frame(head, payload)
}

// Prepend moves the frames of urgent to the front.
func (q *Queue) Prepend(urgent *Queue) {
	q.chunks, q.size = slices.Concat(urgent.chunks, q.chunks), q.size+urgent.size
	*urgent = Queue{}
}

// Take removes and returns the oldest chunk, or nil. It reuses written, a chunk that the caller has done with.
func (q *Queue) Take(written []byte) []byte {
	if written != nil {
		q.spare = written[:0]
	}
	if len(q.chunks) == 0 {
		return nil
	}
	chunk := q.chunks[0]
	if q.chunks[0] = nil; len(q.chunks) == 1 {
		q.chunks = q.chunks[:0]
	} else {
		q.chunks = q.chunks[1:]
	}
	q.size -= len(chunk)
	return chunk
}
