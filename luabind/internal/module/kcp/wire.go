package kcp

import "encoding/binary"

const (
	datagramSize = 1400
	headerSize   = 24
	payloadSize  = datagramSize - headerSize
)

type command uint8

const (
	push command = 81 + iota
	acknowledge
	askWindow
	tellWindow
)

// A header opens each segment of a datagram. It is little-endian, and ends with the payload's size.
type header struct {
	conversation uint32
	command      command
	following    uint8  // segments of the same message after this one
	window       uint16 // segments that the sender has room for
	time         uint32 // when the data was sent
	number       uint32
	expected     uint32 // the sender has all segments before this one
	size         uint32
}

func readHeader(data []byte) header {
	order := binary.LittleEndian
	return header{
		order.Uint32(data), command(data[4]), data[5], order.Uint16(data[6:]),
		order.Uint32(data[8:]), order.Uint32(data[12:]), order.Uint32(data[16:]), order.Uint32(data[20:]),
	}
}

// A batch packs the segments of one flush into datagrams.
type batch struct {
	header    // the fields that all its segments share
	datagrams [][]byte
}

func (b *batch) add(c command, number, time uint32, f fragment) {
	size, last := headerSize+len(f.data), len(b.datagrams)-1
	if last < 0 || len(b.datagrams[last])+size > datagramSize {
		b.datagrams, last = append(b.datagrams, make([]byte, 0, size)), last+1
	}
	order := binary.LittleEndian
	out := order.AppendUint16(append(order.AppendUint32(b.datagrams[last], b.conversation), byte(c), f.following), b.window)
	for _, word := range [...]uint32{time, number, b.expected, uint32(len(f.data))} {
		out = order.AppendUint32(out, word)
	}
	b.datagrams[last] = append(out, f.data...)
}

// A fragment is one segment's share of a message.
type fragment struct {
	data      string
	following uint8
}

// bytes is about what a fragment takes in a queue.
func (f fragment) bytes() int { return 48 + len(f.data) }

// since compares times, or segment numbers, which both wrap around.
func since(later, earlier uint32) int32 { return int32(later - earlier) }

// dropFront removes the first items of a queue, and lets go of what they refer to.
func dropFront[T any](queue []T, count int) []T {
	clear(queue[:count])
	return queue[count:]
}
