package vm

import (
	"math/bits"

	lua "github.com/yuin/gopher-lua"
)

// Sized is a userdata's or a Light's value that holds more than a few words. A value that is a plain
// string needs no method. The sweep asks on the service's turn, and expects a quick answer.
type Sized interface {
	// HeldBytes leaves out the Lua values that a Referrer shows.
	HeldBytes() int
}

// Own makes p and the functions inside it count toward the memory of a service that holds them, as
// code from the node's cache does not. It returns their bytes. Call it before p first runs.
func (p *Proto) Own() (total int) { return p.own(map[lua.LValue]bool{}) }

func (p *Proto) own(counted map[lua.LValue]bool) (total int) {
	const protoBytes, instructionBytes, nameBytes, constantBytes, shapeBytes = 448, 24, 40, 64, 400
	bytes := protoBytes + instructionBytes*cap(p.Code) + 4*cap(p.Lines) + nameBytes*(cap(p.Locals)+cap(p.Operands))
	for i := range p.Code {
		switch constant := p.Code[i].K.(type) {
		case lua.LString:
			if !counted[constant] {
				counted[p.Code[i].K] = true
				bytes += constantBytes + len(constant)
			}
		case *lua.LTable:
			if !counted[constant] {
				counted[constant] = true
				bytes += shapeBytes
			}
		}
	}
	p.ownBytes = bytes
	for _, child := range p.Children {
		total += child.own(counted)
	}
	return total + bytes
}

// OwnBytes returns the size of p without its Children and its Source, or 0 unless Own was called.
func (p *Proto) OwnBytes() int { return p.ownBytes }

// shortWhole is the length up to which any part of a string may keep all of it alive.
const shortWhole = 128

// mayShare reports whether a part of a string may share its bytes, given both lengths. Both must lie between
// the same powers of two, so even a part of a part, however often it is cut, holds less than twice its length.
func mayShare(part, whole int) bool {
	return whole <= shortWhole || bits.Len(uint(part)) == bits.Len(uint(whole))
}

// Part returns a slice of a string of whole bytes in a form that is fit to keep. It may raise.
func Part(L *lua.LState, slice string, whole int) string {
	if mayShare(len(slice), whole) {
		return slice
	}
	Charge(L, len(slice))
	return CloneText(L, slice)
}
