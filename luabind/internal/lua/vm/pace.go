package vm

import lua "github.com/yuin/gopher-lua"

// StepsPerPoll keeps a long job in Go interruptible at a cost too small to measure.
const StepsPerPoll = 4096

// PollAt lets the host in now and then during a loop that counts its own steps. It may raise.
func PollAt[N int | int64](L *lua.LState, step N) {
	if step%StepsPerPoll == StepsPerPoll-1 {
		Poll(L)
	}
}

// A Pacer is PollAt for a job that has no such count.
type Pacer struct{ steps int }

// Step counts one value handled. It may raise.
func (p *Pacer) Step(L *lua.LState) {
	p.steps++
	PollAt(L, p.steps)
}

// CheckSize raises if a result of that many bytes would be too long for a string.
func CheckSize(L *lua.LState, size int) {
	if size > MaxString {
		Raise(L, "resulting string too large")
	}
}
