package vm

import lua "github.com/yuin/gopher-lua"

// A Prober is the Origin of a function that was compiled with probes.
type Prober interface {
	// Probe is called with the arguments of OpProbe on the stack. It may not yield.
	Probe(L *lua.LState, caller *Frame)
}

// OpProbe(...) reports to its caller's Prober. A function that has been through string.dump has none.
var OpProbe = Operator("probe", func(L *lua.LState) int {
	caller := CurrentFrame(L).Parent
	if prober, ok := ProtoOf(caller.Fn.Proto).Origin.(Prober); ok {
		prober.Probe(L, caller)
	}
	return 0
})

// Capture returns the upvalue for a register of one of L's frames, as a closure would get it.
// The compiler must know that the local is captured, or it will not close it.
func Capture(L *lua.LState, frame *Frame, register int) *lua.Upvalue {
	s, index := stateOf(L), frame.LocalBase+register
	link := &s.uvcache
	for *link != nil && (*link).index < index {
		link = &(*link).next
	}
	if *link == nil || (*link).index > index {
		*link = &upvalue{next: *link, reg: &s.registers, index: index}
	}
	return (*link).lua()
}

// An Anchor ties a Go value to a Lua function, and to every closure that descends from it, at no
// cost to those: it stands in Env, which the VM hands down and compiled code never reads.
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

// AroundWaits has leave called whenever the running thread is about to wait, and what leave returns
// when the thread goes on. Neither may run Lua code. A nil leave ends this.
func AroundWaits(L *lua.LState, leave func() (resume func())) { stateOf(L).thread.leave = leave }
