package vm

import lua "github.com/yuin/gopher-lua"

// A Prober is the Origin of a function that was compiled with probes.
type Prober interface {
	// Probe is called by OpProbe. It may neither push nor run Lua code.
	Probe(L *lua.LState, caller *Frame, number int, values []lua.LValue)
}

// CaptureRegister returns the upvalue for a register of one of L's frames, as a closure would get it.
// The compiler must know that the local is captured, or it will not close it.
func CaptureRegister(L *lua.LState, frame *Frame, register int) *lua.Upvalue {
	return stackOf(L).capture(frame.base + register)
}

// An Anchor ties a Go value to a Lua function, and to every closure that descends from it, at no
// cost to those: it stands in Env, which the loop hands down and never reads.
type Anchor struct {
	env    lua.LTable
	handle lua.LUserData
}

// Init gives the anchor its value, which the sweep treats as that of a userdata.
func (a *Anchor) Init(value any) {
	a.handle = lua.LUserData{Value: value, Metatable: lua.LNil}
	a.env.Metatable = &a.handle
}

// Handle returns the userdata by which the sweep knows the anchor.
func (a *Anchor) Handle() *lua.LUserData { return &a.handle }

// Attach anchors a Lua function.
func (a *Anchor) Attach(fn *lua.LFunction) { fn.Env = &a.env }

// AnchorOf returns the Handle of a function's anchor, or nil.
func AnchorOf(fn *lua.LFunction) *lua.LUserData {
	if fn.Env == nil {
		return nil
	}
	handle, _ := fn.Env.Metatable.(*lua.LUserData)
	return handle
}

// A WeakReferrer is a userdata's value that holds Lua values without keeping them from the sweep.
type WeakReferrer interface {
	WeakReferences(visit func(lua.LValue))
	// DropDead is called at the end of each sweep.
	DropDead(isDead func(lua.LValue) bool)
}
