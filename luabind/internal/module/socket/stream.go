package socket

import (
	"log/slog"
	"math"

	lua "github.com/yuin/gopher-lua"

	"luanet/core"
	"luanet/core/socket"
	"luanet/luabind/internal/lua/vm"
)

// pauseAbove is the unread input at which a connection stops being read, until a read has to wait.
const pauseAbove = 128 << 10

type phase uint8

const (
	opening phase = iota // the answer to a connect, listen or start is yet to come
	open
	ended // no more input will come
)

// A want is what a reader waits for: a line if separator is set, and else that many bytes.
type want struct {
	size      int
	separator string
}

var untilTheEnd = want{size: math.MaxInt}

// A stream is an id that skynet.socket holds in one service.
type stream struct {
	id    socket.ID
	phase phase
	// serves is true for a listener or a UDP socket, which have a callback and no input to read.
	serves, paused bool
	// awaited makes an orderly stop wait for the reader, which expects an answer soon.
	awaited bool
	input   buffer
	limit   int
	// reader and closer are the threads that wait. Whoever wakes one clears it.
	reader, closer lua.LValue
	want           want
	// answer is the Opened or Failed event that ended the opening.
	answer *socket.Event
	// failure is why the input ended, if not in order.
	failure string
}

func (st *stream) satisfies(w want) bool {
	if w.separator != "" {
		return st.input.find(w.separator) >= 0
	}
	return st.input.size() >= w.size
}

func (o *owner) wake(waiter *lua.LValue) {
	if *waiter != nil {
		o.service.Wakeup(*waiter)
		*waiter = nil
	}
}

// suspend waits as *waiter. The token is the thread, so that skynet.wakeup can end a read early, as in skynet.
func (o *owner) suspend(L *lua.LState, st *stream, waiter *lua.LValue) {
	var thread lua.LValue = vm.ThreadOf(L)
	*waiter = thread
	defer func() {
		if *waiter == thread {
			*waiter = nil
		}
	}()
	// An orderly stop lets a request finish its opens and closes, but does not wait for a peer to speak.
	if st.awaited || st.phase == opening || waiter == &st.closer {
		o.service.Wait(L, thread)
	} else {
		o.service.WaitIdle(L, thread)
	}
}

// await returns once the input satisfies w or has ended, and reports whether it does.
func (o *owner) await(L *lua.LState, st *stream, w want) bool {
	if !o.awaitInput(L, st, w) {
		return false
	}
	for st.phase != ended && o.shutsOut(st.id) {
		st.want = w
		o.suspend(L, st, &st.reader)
	}
	// Even at the end, a client that is shut out has nothing more to say.
	if o.shutsOut(st.id) {
		st.input = buffer{}
	}
	return st.satisfies(w)
}

func (o *owner) awaitInput(L *lua.LState, st *stream, w want) bool {
	if st.satisfies(w) {
		return true
	}
	if st.phase == ended {
		return false
	}
	if st.reader != nil {
		vm.Raise(L, "assertion failed! Another task is already reading socket %d", st.id)
	}
	if st.paused {
		st.paused = false
		o.table.Resume(st.id)
	}
	st.want = w
	o.suspend(L, st, &st.reader)
	return st.satisfies(w)
}

func (o *owner) end(st *stream) {
	st.phase = ended
	o.wake(&st.reader)
	o.wake(&st.closer)
}

func (o *owner) forget(st *stream) {
	o.end(st)
	if o.streams[st.id] == st {
		delete(o.streams, st.id)
		delete(o.owned, st.id)
	}
}

// intercept applies an event to its stream. It returns false if Lua may have a callback for it.
func (o *owner) intercept(m *core.Message) (settled bool) {
	event, ok := m.Payload.(*socket.Event)
	if !ok {
		return false
	}
	event.Receive()
	st := o.streams[event.ID]
	switch event.Kind {
	case socket.Data:
		o.received(st, event)
	case socket.Opened:
		if st != nil && st.phase == opening {
			st.phase, st.answer = open, event
			o.wake(&st.reader)
		}
	case socket.Failed:
		o.failed(st, event)
	case socket.Closed:
		if st == nil {
			o.table.Close(event.ID)
		} else {
			o.end(st)
		}
		return false
	default:
		return false
	}
	return true
}

func (o *owner) received(st *stream, event *socket.Event) {
	if st == nil {
		o.service.Logf(slog.LevelInfo, "socket: drop package from %d", event.ID)
		return
	}
	if st.phase == ended {
		return
	}
	st.input.push(event.Text)
	size, waiting := st.input.size(), st.reader != nil
	// A read of a given size has asked for its bytes, whatever the limit.
	exempt := waiting && st.want.separator == "" && st.want != untilTheEnd
	if size > st.limit && !exempt || size > vm.MaxString {
		o.service.Logf(slog.LevelWarn, "socket buffer overflow: fd=%d size=%d", st.id, size)
		st.failure = "socket buffer overflow"
		o.table.Close(st.id)
		o.end(st)
		return
	}
	if waiting && !st.satisfies(st.want) {
		return
	}
	o.wake(&st.reader)
	if size > pauseAbove && !st.paused {
		st.paused = true
		o.table.Pause(st.id)
	}
}

func (o *owner) failed(st *stream, event *socket.Event) {
	switch {
	case st != nil && st.serves && st.phase == open:
		o.service.Logf(slog.LevelWarn, "socket: accept error: %s", event.Text)
		return
	case st == nil:
		o.service.Logf(slog.LevelInfo, "socket: error on unknown %d %s", event.ID, event.Text)
	case st.phase == opening:
		st.answer = event
		o.end(st)
	default:
		o.service.Logf(slog.LevelInfo, "socket: error on %d %s", event.ID, event.Text)
		st.failure = event.Text
		o.end(st)
	}
	o.table.Shutdown(event.ID)
}
