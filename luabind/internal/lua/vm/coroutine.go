package vm

import lua "github.com/yuin/gopher-lua"

const (
	// maxResumeDepth bounds coroutines that resume one another, as Lua's C stack does.
	maxResumeDepth = 200
	stackBytes     = 768
)

// NewCoroutine returns a coroutine that will run body. It costs little until it starts.
func NewCoroutine(L *lua.LState, body lua.LValue) *Thread {
	return &Thread{rt: RuntimeOf(L), body: body}
}

// CheckResume returns why co cannot be resumed with so many values, or nil.
func CheckResume(L *lua.LState, co *Thread, nargs int) *Error {
	depth := 0
	for t := RuntimeOf(L).current; t != nil; t = t.parent {
		depth++
	}
	switch {
	case co.status >= Finished:
		return newError("cannot resume dead coroutine")
	case co.Owner != nil || co.status != Fresh && co.status != Yielded:
		return newError("cannot resume non-suspended coroutine")
	case depth >= maxResumeDepth || !HasCarrier(L):
		return newError("C stack overflow")
	case !co.ownStack().hold(co.stack.top + nargs + 1):
		return newError("too many arguments to resume")
	}
	return nil
}

// Resume runs co, which has passed CheckResume, with the top nargs values. It is a Go function's last
// statement, which returns what this does. then takes the function's place, and must call Resumed.
func Resume(L *lua.LState, co *Thread, nargs int, then lua.LGFunction) int {
	rt := RuntimeOf(L)
	if co.body != nil {
		co.stack.push(co.body)
		co.body = nil
		rt.Charged += stackBytes
	}
	move(rt.stack, co.stack, nargs)
	co.parent, rt.current.child, rt.current.status = rt.current, co, Normal
	return rt.switchTo(co, then)
}

// Resumed pushes what the coroutine has yielded or returned, and gives the count.
func Resumed(L *lua.LState) (co *Thread, count int, err *Error) {
	rt := RuntimeOf(L)
	co, rt.current.child = rt.current.child, nil
	if co.parent = nil; co.status == Failed {
		if err = co.err; err.Fatal {
			_ = co.Close() // the fatal error outranks one from a __close
			panic(err)
		}
		return co, 0, err
	}
	if count = co.stack.top; co.status == Yielded {
		count -= co.stack.frame.base
	}
	if rt.stack.hold(rt.stack.top + count) {
		move(co.stack, rt.stack, count)
	} else {
		co.stack.top -= count
		count, err = 0, newError("too many results to resume")
	}
	if co.status == Finished {
		co.Discard()
	}
	return co, count, err
}

func move(from, to *stack, count int) {
	from.top -= count
	to.push(from.array[from.top:][:count]...)
}

// CheckClose raises if closing one more coroutine would nest too deep: a __close may close another.
func CheckClose(L *lua.LState) {
	if RuntimeOf(L).pinned >= maxResumeDepth {
		Raise(L, "C stack overflow")
	}
}

// Yieldable reports whether coroutine.yield could return in t.
func (t *Thread) Yieldable() bool { return !t.Main && t.pinned == 0 }

// Yield is coroutine.yield.
func Yield(L *lua.LState) int {
	rt := RuntimeOf(L)
	t := rt.current
	if t.pinned > 0 || !HasCarrier(L) {
		Throw(lua.LString("attempt to yield across a C-call boundary"))
	}
	if t.parent == nil {
		Throw(lua.LString("attempt to yield from outside a coroutine"))
	}
	t.halt(Yielded)
	return rt.switchTo(t.parent, (*lua.LState).GetTop)
}

// Innermost returns the last of the coroutines that t has resumed and waits for, or t itself.
func (t *Thread) Innermost() *Thread {
	for t.child != nil {
		t = t.child
	}
	return t
}
