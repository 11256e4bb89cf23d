package stdlib

import (
	"bufio"
	"errors"
	"io"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
)

// readFormats pushes a value for each of the arguments from first, up to one that cannot be read.
func (f *file) readFormats(first int) int {
	L := f.L
	if L.GetTop() < first {
		L.Push(lua.LString("l"))
	}
	last := L.GetTop()
	for arg := first; arg <= last; arg++ {
		value, err := f.readFormat(arg)
		if err != nil && !errors.Is(err, io.EOF) {
			return pushError(L, "", err)
		}
		if L.Push(value); value == lua.LNil {
			break
		}
	}
	return L.GetTop() - last
}

func (f *file) readFormat(arg int) (lua.LValue, error) {
	if vm.IsNumber(vm.Arg(f.L, arg)) {
		count := vm.CheckInteger(f.L, arg)
		if count < 0 {
			vm.ArgError(f.L, arg, "invalid format")
		}
		if _, err := f.input().Peek(1); err != nil {
			return lua.LNil, err
		}
		text, err := f.readUpTo(count)
		return lua.LString(text), err
	}
	format := strings.TrimPrefix(vm.CheckString(f.L, arg), "*")
	switch format[:min(len(format), 1)] {
	case "l":
		return f.readLine("\n")
	case "L":
		return f.readLine("")
	case "n":
		return f.readNumber()
	case "a":
		text, err := f.readUpTo(vm.MaxString + 1)
		return lua.LString(text), err
	}
	vm.ArgError(f.L, arg, "invalid format")
	return nil, nil
}

// readUpTo returns fewer than count bytes only at the end of the file.
func (f *file) readUpTo(count int64) (string, error) {
	if count <= f.readAhead() {
		text := make([]byte, count)
		vm.Charge(f.L, len(text))
		_, err := io.ReadFull(f.input(), text)
		return vm.Bytes(text), err
	}
	var text []byte
	for piece := make([]byte, min(count, readPiece)); int64(len(text)) < count; {
		size, err := io.ReadFull(f.input(), piece[:min(int64(len(piece)), count-int64(len(text)))])
		vm.Charge(f.L, size)
		if text = vm.AppendText(f.L, text, vm.Bytes(piece[:size])); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			break
		} else if err != nil {
			return vm.Bytes(text), err
		}
	}
	return vm.Bytes(text), nil
}

const readPiece = 16 << 10

func (f *file) readLine(dropped string) (lua.LValue, error) {
	var line []byte
	for {
		piece, err := f.input().ReadSlice('\n')
		if line = vm.AppendText(f.L, line, vm.Bytes(piece)); errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		if len(line) == 0 {
			return lua.LNil, err
		}
		vm.Charge(f.L, len(line))
		return lua.LString(strings.TrimSuffix(vm.Bytes(line), dropped)), err
	}
}

// maxNumeral is the longest numeral that read("n") accepts.
const maxNumeral = 200

// A numeralReader takes the longest run of bytes that could begin a numeral.
type numeralReader struct {
	source  *bufio.Reader
	text    []byte
	tooLong bool
	err     error
}

func (r *numeralReader) accept(choices string) bool {
	if r.err != nil {
		return false
	}
	var next []byte
	if next, r.err = r.source.Peek(1); r.err != nil || strings.IndexByte(choices, next[0]) < 0 {
		return false
	}
	if r.tooLong = len(r.text) == maxNumeral; r.tooLong {
		return false
	}
	r.text = append(r.text, next[0])
	_, r.err = r.source.Discard(1)
	return true
}

func (r *numeralReader) acceptRun(choices string) (some bool) {
	for r.accept(choices) {
		some = true
	}
	return some
}

func (f *file) readNumber() (lua.LValue, error) {
	const decimal = "0123456789"
	r := numeralReader{source: f.input()}
	for r.accept(spaces) {
		r.text = r.text[:0]
	}
	r.accept("+-")
	digits, exponent, hasDigits := decimal, "eE", r.accept("0")
	if hasDigits && r.accept("xX") {
		digits, exponent, hasDigits = decimal+"abcdefABCDEF", "pP", false
	}
	hasDigits = r.acceptRun(digits) || hasDigits
	hasDigits = r.accept(".") && r.acceptRun(digits) || hasDigits
	if hasDigits && r.accept(exponent) {
		r.accept("+-")
		r.acceptRun(decimal)
	}
	if number, ok := vm.ParseNumber(string(r.text)); ok && !r.tooLong {
		return number, r.err
	}
	return lua.LNil, r.err
}

// maxLineFormats is the most formats that lines accepts.
const maxLineFormats = 250

// pushLines pushes an iterator over the file in argument 1, with the formats that follow it.
func pushLines(L *lua.LState, closeAtEnd bool) int {
	if L.GetTop()-1 > maxLineFormats {
		vm.ArgError(L, maxLineFormats+2, "too many arguments")
	}
	f, formats := checkFile(L), append([]lua.LValue(nil), vm.Args(L)[1:]...)
	return push(L, vm.Closure("", func(L *lua.LState) int {
		if f.closed {
			vm.Raise(L, "file is already closed")
		}
		L.SetTop(1) // so that errors count the formats from 2
		vm.Return(L, formats...)
		count := f.use(L).readFormats(2)
		switch {
		case L.Get(-count) != lua.LNil:
			return count
		case count > 1:
			vm.Raise(L, "%s", L.Get(-2).String())
		case closeAtEnd:
			_ = f.release() // it was only read
		}
		return 0
	}, vm.Args(L)...))
}
