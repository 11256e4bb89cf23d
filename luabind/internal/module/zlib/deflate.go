package zlib

import (
	"bytes"
	"encoding/binary"
	"hash"
	"slices"
	"sync"

	"github.com/klauspost/compress/flate"
	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/codec"
	"luanet/luabind/internal/lua/vm"
)

const defaultLevel = 6

// writerBytes is about what a flate.Writer holds, and why they are pooled.
const writerBytes = 1 << 20

// writers has a pool for each level, then one for each smaller window.
var writers [flate.BestCompression + fullWindow]sync.Pool

type flushMode int

// In the order of flushNames, and of strength.
const (
	noFlush flushMode = iota
	syncFlush
	fullFlush
	finish
)

var flushNames = []string{"none", "sync", "full", "finish"}

type deflater struct {
	progress
	wrapper
	level, bits int
	writer      *flate.Writer // nil until the first input, and after the last
	sum         hash.Hash32
	pending     bytes.Buffer
	lastFlush   flushMode
}

func makeDeflater(level, window int64) *deflater {
	w, bits := splitWindow(window)
	if level == flate.DefaultCompression {
		level = defaultLevel
	}
	if w == zlibWrapper && bits == 8 {
		bits = 9 // as zlib does
	}
	if level < 0 || level > flate.BestCompression || w == eitherWrapper || bits < 9 || bits > fullWindow {
		return nil
	}
	return &deflater{wrapper: w, level: int(level), bits: int(bits), sum: w.newSum()}
}

func (d *deflater) HeldBytes() int {
	if d.writer == nil {
		return 0
	}
	return writerBytes
}

func (d *deflater) narrow() bool { return d.bits < fullWindow && d.level != flate.NoCompression }

func (d *deflater) pool() *sync.Pool {
	if d.narrow() {
		return &writers[flate.BestCompression+d.bits]
	}
	return &writers[d.level]
}

func (d *deflater) start() {
	// The constructors fail only on arguments that makeDeflater has refused.
	if d.writer, _ = d.pool().Get().(*flate.Writer); d.writer != nil {
		d.writer.Reset(&d.pending)
	} else if d.narrow() {
		d.writer, _ = flate.NewWriterWindow(&d.pending, 1<<d.bits)
	} else if d.level == defaultLevel {
		// The library's 7 is nearest to zlib's 6. Below that, it seeks no matches in a short message.
		d.writer, _ = flate.NewWriter(&d.pending, defaultLevel+1)
	} else {
		d.writer, _ = flate.NewWriter(&d.pending, d.level)
	}
	const efforts, gzipEfforts, unix = "\x00\x00\x01\x01\x01\x01\x02\x03\x03\x03", "\x04\x04\x00\x00\x00\x00\x00\x00\x00\x02", 3
	switch d.wrapper {
	case zlibWrapper:
		header := 0x0800 | uint16(d.bits-8)<<12 | uint16(efforts[d.level])<<6
		d.pending.Write(binary.BigEndian.AppendUint16(nil, header+31-header%31))
	case gzipWrapper:
		d.pending.Write([]byte{0x1f, 0x8b, 8, 0, 0, 0, 0, 0, gzipEfforts[d.level], unix})
	}
}

// trailer follows the deflate data of size bytes with that checksum.
func (w wrapper) trailer(sum hash.Hash32, size int64) []byte {
	switch w {
	case zlibWrapper:
		return sum.Sum(nil)
	case gzipWrapper:
		return binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(nil, sum.Sum32()), uint32(size))
	}
	return nil
}

// write returns the output that is ready. The writer cannot fail, since a bytes.Buffer takes all.
func (d *deflater) write(L *lua.LState, input string, mode flushMode) []byte {
	if input == "" && mode <= d.lastFlush {
		return nil
	}
	d.busy, d.lastFlush = true, mode
	if d.writer == nil {
		if d.start(); mode != finish {
			vm.Charge(L, writerBytes)
		}
	}
	piece := make([]byte, min(len(input), pieceSize))
	for input != "" {
		size := copy(piece, input)
		_, _ = d.writer.Write(piece[:size])
		d.sum.Write(piece[:size])
		input, d.in = input[size:], d.in+int64(size)
		vm.CheckSize(L, d.pending.Len())
		vm.Poll(L)
	}
	switch mode {
	case syncFlush:
		_ = d.writer.Flush()
	case fullFlush:
		_ = d.writer.Flush()
		d.writer.Reset(&d.pending)
	case finish:
		_ = d.writer.Close()
		d.pending.Write(d.trailer(d.sum, d.in))
		d.pool().Put(d.writer)
		d.writer, d.ended = nil, true
	}
	output := d.pending.Bytes()
	d.pending, d.out, d.busy = bytes.Buffer{}, d.out+int64(len(output)), false
	return output
}

func (d *deflater) call(L *lua.LState) int {
	name := vm.Opt(L, 2, vm.CheckString, "none")
	mode := flushMode(slices.Index(flushNames, name))
	if mode < 0 {
		vm.ArgError(L, 2, "invalid option '%s'", name)
	} else if vm.Arg(L, 1) == lua.LNil {
		mode = finish
	}
	input, open := d.begin(L, "deflate")
	if !open {
		return answerClosed(L)
	}
	return d.answer(L, d.write(L, input, mode))
}

func newDeflate(L *lua.LState) int {
	refuseFileStream(L)
	level, window := vm.Opt(L, 1, vm.CheckInteger, flate.DefaultCompression), vm.Opt(L, 2, vm.CheckInteger, fullWindow)
	d := makeDeflater(level, window)
	if d == nil {
		fail("InternalError: cannot deflate at level %d with the window size %d", level, window)
	}
	return pushStream(L, "zlib.deflate", d, d.call)
}

// compress(text, level, method, window) returns the whole stream, or nil, and then zlib's status.
func compress(L *lua.LState) int {
	const deflateMethod, streamEnd, streamError = 8, 1, -2
	text := vm.CheckString(L, 1)
	d := makeDeflater(vm.Opt(L, 2, vm.CheckInteger, flate.DefaultCompression), vm.Opt(L, 4, vm.CheckInteger, fullWindow))
	if d == nil || vm.Opt(L, 3, vm.CheckInteger, deflateMethod) != deflateMethod {
		return vm.Return(L, lua.LNil, lua.LNumber(streamError))
	}
	return codec.PushBytes(L, d.write(L, text, finish)) + vm.Return(L, lua.LNumber(streamEnd))
}
