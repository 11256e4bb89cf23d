package http

import (
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/codec"
	"luanet/luabind/internal/lua/vm"
)

const (
	crlf = "\r\n"
	// maxChunkLine bounds a chunk's size line, with its extensions.
	maxChunkLine = 4096
	// overLimit is the one refusal of a chunk that is not for its form. httpd.lua knows it.
	overLimit = "it is over the size limit"
)

// A reader cuts the parts of a message from what a Lua function gives: read() returns
// some bytes, and read(n) exactly n. Its methods yield when that function does.
type reader struct {
	read lua.LValue
	// pending is a part of what read returned, so passing it on costs no copy however many requests are in it.
	pending string
	// joined holds pending once it is made of several pieces. Its bytes are never written twice.
	joined []byte
}

func (r *reader) add(piece string) {
	if r.pending == "" {
		r.pending, r.joined = piece, nil
		return
	}
	if r.joined == nil {
		r.joined = []byte(r.pending)
	}
	r.joined = append(r.joined, piece...)
	r.pending = vm.Bytes(r.joined)
}

// next removes up to size bytes, and returns a copy, which keeps no others alive.
func (r *reader) next(size int) string {
	size = min(size, len(r.pending))
	taken := strings.Clone(r.pending[:size])
	if r.pending = r.pending[size:]; r.joined != nil {
		r.joined = r.joined[size:]
	}
	return taken
}

var readerClass = vm.Class{Name: "http.reader", Methods: vm.Functions{
	"lines": readLines, "take": readExactly, "rest": readRest, "chunk": readChunk, "chunks": readChunks,
}}

func (r *reader) References(visit func(lua.LValue)) { visit(r.read) }

// newReader(read, pending) returns a reader that starts with the pending bytes.
func newReader(L *lua.LState) int {
	r := &reader{read: vm.CheckAny(L, 1), pending: vm.Opt(L, 2, vm.CheckString, "")}
	return vm.Return(L, readerClass.New(L, r))
}

func checkReader(L *lua.LState) *reader { return vm.CheckObject[*reader](L, 1, "http.reader") }

func (r *reader) call(L *lua.LState, size ...lua.LValue) string {
	vm.Poll(L)
	result := vm.Apply(L, r.read, size...)
	text, ok := result.(lua.LString)
	if !ok {
		vm.Raise(L, "the HTTP message is cut short: the read function returned %s", vm.Display(L, result))
	}
	return string(text)
}

// line returns the next line without its CRLF, unless the two together are longer than limit.
func (r *reader) line(L *lua.LState, limit int) (string, bool) {
	for searched := 0; ; {
		window := r.pending[:min(len(r.pending), limit)]
		if at := strings.Index(window[searched:], crlf); at >= 0 {
			return r.next(searched + at + len(crlf))[:searched+at], true
		}
		if len(window) == limit {
			return "", false
		}
		searched = max(0, len(window)-1)
		r.add(r.call(L))
	}
}

// take asks for no more than is missing, so the next message stays in the socket.
func (r *reader) take(L *lua.LState, size int) string {
	head := r.next(size)
	if missing := size - len(head); missing > 0 {
		head += r.call(L, vm.Integer(int64(missing)))
	}
	vm.Charge(L, size)
	return head
}

// chunk returns the next chunk's data, which is empty for the last one, or the reason for refusing it.
func (r *reader) chunk(L *lua.LState, limit int) (data, refusal string) {
	line, ok := r.line(L, maxChunkLine)
	digits, _, _ := strings.Cut(line, ";")
	size, err := strconv.ParseUint(strings.Trim(digits, " \t"), 16, 64)
	switch {
	case !ok || err != nil:
		return "", "a chunk does not start with its size"
	case size > uint64(limit):
		return "", overLimit
	case size == 0:
		return "", ""
	}
	data = r.take(L, int(size))
	if r.take(L, len(crlf)) != crlf {
		return "", "a chunk is longer than its size"
	}
	return data, ""
}

// reader:lines(limit) returns the lines before the next empty one, or nil if they take more than limit bytes.
func readLines(L *lua.LState) int {
	r, limit := checkReader(L), checkLimit(L, 2)
	lines := make([]lua.LValue, 0, 16)
	for room := limit; ; {
		line, ok := r.line(L, room)
		if !ok {
			return vm.Return(L, lua.LNil)
		}
		if line == "" {
			vm.Charge(L, limit-room)
			return vm.Return(L, vm.NewList(lines))
		}
		lines = append(lines, lua.LString(line))
		room -= len(line) + len(crlf)
	}
}

// reader:take(size) returns exactly size bytes.
func readExactly(L *lua.LState) int {
	return vm.Return(L, lua.LString(checkReader(L).take(L, checkLimit(L, 2))))
}

// reader:rest() returns the bytes that were read but not used, and forgets them.
func readRest(L *lua.LState) int {
	r := checkReader(L)
	rest := r.pending
	r.pending, r.joined = "", nil
	return vm.Return(L, lua.LString(rest))
}

// reader:chunk(limit) returns one chunk, "" for the last, or nil and a reason.
func readChunk(L *lua.LState) int {
	data, refusal := checkReader(L).chunk(L, checkLimit(L, 2))
	if refusal != "" {
		return vm.Return(L, lua.LNil, lua.LString(refusal))
	}
	return vm.Return(L, lua.LString(data))
}

// reader:chunks(limit) returns all chunks joined, or nil and a reason. The trailer stays unread.
func readChunks(L *lua.LState) int {
	r, limit := checkReader(L), checkLimit(L, 2)
	var body []byte
	for {
		data, refusal := r.chunk(L, limit-len(body))
		if refusal != "" {
			return vm.Return(L, lua.LNil, lua.LString(refusal))
		}
		if data == "" {
			return codec.PushBytes(L, body)
		}
		body = append(body, data...)
	}
}
