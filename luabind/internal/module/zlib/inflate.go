package zlib

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"io"
	"iter"
	"math"
	"strings"
	"sync"

	"github.com/klauspost/compress/flate"
	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/codec"
	"luanet/luabind/internal/lua/vm"
)

// Lua pushes input, but a flate reader pulls it and cannot go on once it has met the end. So a stream that
// comes in parts is read by a coroutine, which waits inside its source. Most streams come whole and need
// none: the first input is simply decoded, and if that proves to be a part, the coroutine reads it again.

const (
	// defaultLimit bounds what one call inflates, when the stream has no limit of its own.
	defaultLimit = 256 << 20
	// decoderBytes is about what a decoder holds.
	decoderBytes = 128 << 10
)

var errDictionary = errors.New("input stream requires a dictionary to be deflated")

type source interface {
	io.Reader
	io.ByteScanner
}

type decoder struct {
	blocks io.ReadCloser
	header gzip.Reader
	piece  [pieceSize]byte
}

var decoders = sync.Pool{New: func() any { return &decoder{blocks: flate.NewReader(strings.NewReader(""))} }}

// readHeader returns the wrapper that it found.
func (d *decoder) readHeader(in source, w wrapper) (wrapper, error) {
	if w == eitherWrapper {
		first, err := in.ReadByte()
		if err != nil {
			return w, err
		}
		if w, _ = zlibWrapper, in.UnreadByte(); first == 0x1f {
			w = gzipWrapper
		}
	}
	switch w {
	case gzipWrapper:
		return w, d.header.Reset(in)
	case zlibWrapper:
		var header uint16
		if err := binary.Read(in, binary.BigEndian, &header); err != nil {
			return w, err
		} else if header&0x8f00 != 0x0800 || header%31 != 0 {
			return w, errors.New("invalid header")
		} else if header&0x20 != 0 {
			return w, errDictionary
		}
	}
	return w, nil
}

// decode reads exactly one stream from in, which d.blocks reads too. A piece lasts until emit returns.
func (d *decoder) decode(in source, w wrapper, emit func(piece []byte) bool) error {
	w, err := d.readHeader(in, w)
	if err != nil {
		return err
	}
	sum, total := w.newSum(), int64(0)
	for err == nil {
		var size int
		size, err = d.blocks.Read(d.piece[:])
		sum.Write(d.piece[:size])
		if total += int64(size); size > 0 && !emit(d.piece[:size]) {
			return io.ErrClosedPipe
		}
	}
	if err != io.EOF {
		return err
	}
	wanted := w.trailer(sum, total)
	found := d.piece[:len(wanted)]
	if _, err = io.ReadFull(in, found); err == nil && !bytes.Equal(found, wanted) {
		return errors.New("wrong checksum")
	}
	return err
}

// A feed is a source that waits for the next input when it has none.
type feed struct {
	text strings.Reader
	wait func() bool
}

func (f *feed) fill() {
	for f.text.Len() == 0 && f.wait() {
	}
}

func (f *feed) Read(room []byte) (int, error) { f.fill(); return f.text.Read(room) }
func (f *feed) ReadByte() (byte, error)       { f.fill(); return f.text.ReadByte() }
func (f *feed) UnreadByte() error             { return f.text.UnreadByte() }

type inflater struct {
	progress
	wrapper
	callLimit, streamLimit int64
	first                  string // the first input, until the coroutine has it

	feed feed
	// next gives a piece of output, or nil when the coroutine needs input. It ends with the stream, and sets err.
	next    func() ([]byte, bool)
	stop    func()
	err     error
	decoded int64 // by the coroutine, which is behind out until it has read the first input again
	// guard's __gc stops the coroutine of a stream that is dropped halfway.
	guard *lua.LUserData
}

var guardClass = vm.Class{Name: "zlib.guard", Metamethods: vm.Functions{"__gc": func(L *lua.LState) int {
	vm.CheckObject[func()](L, 1, "zlib.guard")()
	return 0
}}}

func (z *inflater) References(visit func(lua.LValue)) {
	if z.guard != nil {
		visit(z.guard)
	}
}

func (z *inflater) HeldBytes() int {
	if z.next == nil {
		return len(z.first)
	}
	return decoderBytes
}

func (z *inflater) startCoroutine(L *lua.LState) {
	z.next, z.stop = iter.Pull(func(yield func([]byte) bool) {
		open := true
		emit := func(piece []byte) bool { open = open && yield(piece); return open }
		z.feed.wait = func() bool { return emit(nil) }
		d := &decoder{blocks: flate.NewReaderOpts(&z.feed, flate.WithPartialBlock())}
		z.err = d.decode(&z.feed, z.wrapper, emit)
	})
	z.guard = guardClass.New(L, z.stop)
	vm.Charge(L, decoderBytes)
}

// decodeFirst returns how much of the input is left over, and whether the stream has ended.
func (z *inflater) decodeFirst(input string, emit func([]byte) bool) (left int, ended bool) {
	in, d := strings.NewReader(input), decoders.Get().(*decoder)
	_ = d.blocks.(flate.Resetter).Reset(in, nil)
	z.err = d.decode(in, z.wrapper, emit)
	left = in.Len()
	in.Reset("")
	decoders.Put(d)
	if errors.Is(z.err, io.EOF) || errors.Is(z.err, io.ErrUnexpectedEOF) {
		z.first, z.err = input, nil
		return 0, false
	}
	return left, true
}

// decodeMore is decodeFirst for the later inputs.
func (z *inflater) decodeMore(L *lua.LState, input string, emit func([]byte) bool) (left int, ended bool) {
	if z.next == nil {
		z.startCoroutine(L)
	}
	z.feed.text.Reset(z.first + input)
	z.first = ""
	defer z.feed.text.Reset("")
	for {
		piece, more := z.next()
		if !more {
			z.next = nil
			return z.feed.text.Len(), true
		} else if piece == nil {
			return 0, false
		}
		given := min(z.out-z.decoded, int64(len(piece)))
		z.decoded += int64(len(piece))
		emit(piece[given:])
	}
}

func (z *inflater) read(L *lua.LState, input string) (output []byte) {
	if input == "" {
		return nil
	}
	z.busy = true
	emit := func(piece []byte) bool {
		if z.out += int64(len(piece)); z.out > z.streamLimit {
			fail("TooLarge: the stream inflates to more than its limit of %d bytes", z.streamLimit)
		} else if int64(len(output)+len(piece)) > z.callLimit {
			fail("TooLarge: one call inflates more than %d bytes; pass smaller parts, or give zlib.inflate a limit", z.callLimit)
		}
		output = append(output, piece...)
		vm.Poll(L)
		return true
	}
	var left int
	if z.in == 0 {
		left, z.ended = z.decodeFirst(input, emit)
	} else {
		left, z.ended = z.decodeMore(L, input, emit)
	}
	z.in += int64(len(input) - left)
	if errors.Is(z.err, errDictionary) {
		fail("RequiresDictionary: %v", z.err)
	} else if z.err != nil {
		fail("InvalidInput: input string does not conform to zlib format or checksum failed (%v, by byte %d)", z.err, z.in)
	}
	z.busy = false
	return output
}

func (z *inflater) call(L *lua.LState) int {
	input, open := z.begin(L, "inflate")
	if !open {
		return answerClosed(L)
	}
	return z.answer(L, z.read(L, input))
}

// checkInflater takes a window size from argument n, and a limit from the next.
func checkInflater(L *lua.LState, n int, window int64) *inflater {
	window = vm.Opt(L, n, vm.CheckInteger, window)
	w, bits := splitWindow(window)
	if bits != 0 && (bits < 8 || bits > fullWindow) {
		fail("InternalError: cannot inflate with the window size %d", window)
	}
	if vm.Arg(L, n+1) == lua.LNil {
		return &inflater{wrapper: w, callLimit: defaultLimit, streamLimit: math.MaxInt64}
	}
	limit := vm.CheckInteger(L, n+1)
	if limit < 0 {
		vm.ArgError(L, n+1, "the limit is negative: %d", limit)
	}
	return &inflater{wrapper: w, callLimit: vm.MaxString, streamLimit: limit}
}

func newInflate(L *lua.LState) int {
	refuseFileStream(L)
	z := checkInflater(L, 1, 32+fullWindow)
	return pushStream(L, "zlib.inflate", z, z.call)
}

// decompress(data, window, limit) inflates a whole stream.
func decompress(L *lua.LState) int {
	data, z := vm.CheckString(L, 1), checkInflater(L, 2, fullWindow)
	output := z.read(L, data)
	if !z.ended {
		fail("InvalidInput: the stream is cut short after %d bytes", len(data))
	}
	return codec.PushBytes(L, output)
}
