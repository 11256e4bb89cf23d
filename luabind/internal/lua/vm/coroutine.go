package vm

import lua "github.com/yuin/gopher-lua"

// maxResumeDepth bounds coroutines that resume one another, as Lua's C stack does.
const maxResumeDepth = 200

// NewCoroutine returns a coroutine that will run body. It costs little until it starts.
func NewCoroutine(L *lua.LState, body lua.LValue) *Thread {
	return &Thread{rt: stateOf(L).rt, body: body}
}

// Resume runs co with the top nargs values of L. It replaces them with the
// values that co yields or returns, and gives their count.
func Resume(L *lua.LState, co *Thread, nargs int) (int, *Error) {
	self := stateOf(L).thread
	switch {
	case co.status >= Finished:
		return 0, NewError("cannot resume dead coroutine")
	case co.Owner != nil || co.status != Fresh && co.status != Yielded:
		return 0, NewError("cannot resume non-suspended coroutine")
	case self.resumeDepth() >= maxResumeDepth:
		return 0, NewError("C stack overflow")
	}
	target := co.Stack()
	if co.status == Fresh && co.body != nil {
		target.Push(co.body)
		co.body = nil
		Charge(L, 8<<10)
	}
	if !move(L, target, nargs) {
		return 0, NewError("too many arguments to resume")
	}
	self.drive(co)
	if co.status == Failed {
		err := co.err
		if err.Fatal {
			_ = co.Close() // the fatal error outranks one from a __close
			panic(err)
		}
		return 0, err
	}
	count := target.GetTop()
	fits := move(target, L, count)
	if co.status == Finished {
		co.Discard()
	}
	if !fits {
		return 0, NewError("too many results to resume")
	}
	return count, nil
}

func (t *Thread) resumeDepth() (depth int) {
	for ; t != nil; t = t.parent {
		depth++
	}
	return depth
}

// CheckClose raises if closing one more coroutine would nest too deep: a __close may close another.
func CheckClose(L *lua.LState) {
	if stateOf(L).rt.pinned >= maxResumeDepth {
		Raise(L, "C stack overflow")
	}
}

// drive runs co until it yields or ends. While co waits for the host, so does t.
func (t *Thread) drive(co *Thread) {
	co.parent, t.child, t.status = t, co, Normal
	for co.Run() == Suspended {
		if !t.pause(Suspended) {
			co.parent, t.child = nil, nil
			if t.err == errDiscarded {
				co.Discard()
			} else {
				_ = co.Close() // t is being closed, so nobody can catch this
			}
			panic(t.err)
		}
		t.status = Normal
	}
	co.parent, t.child, t.status = nil, nil, Running
}

// move takes n values off from, even when they do not fit in to.
func move(from, to *lua.LState, n int) bool {
	source, target := &stateOf(from).registers, &stateOf(to).registers
	values := source.array[source.top-n : source.top]
	fits := Reserve(to, n)
	if fits {
		target.top += copy(target.array[target.top:], values)
	}
	clear(values)
	source.top -= n
	return fits
}

// Yieldable reports whether coroutine.yield could return in t.
func (t *Thread) Yieldable() bool { return !t.Main && t.pinned == 0 }

// Yield hands the running Go function's whole stack to the resumer, and returns
// the number of values that the next resume put in its place.
func Yield(L *lua.LState) int {
	t := stateOf(L).thread
	if t.pinned > 0 {
		Throw(lua.LString("attempt to yield across a C-call boundary"))
	}
	if t.parent == nil {
		Throw(lua.LString("attempt to yield from outside a coroutine"))
	}
	if !t.pause(Yielded) {
		panic(t.err)
	}
	return L.GetTop()
}

// Innermost returns the last of the coroutines that t has resumed and waits for, or t itself.
func (t *Thread) Innermost() *Thread {
	for t.child != nil {
		t = t.child
	}
	return t
}
