package pack

import (
	"math/rand/v2"
	"runtime"
	"sync"
	"weak"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
)

// Pointers lets light userdata pass through bytes within one node, as numbers
// that mean nothing elsewhere. The zero value is ready.
type Pointers struct {
	mu     sync.Mutex
	lastID uint64
	loans  map[uint64]*loan
}

// A loan keeps its userdata alive until the bytes are first unpacked, and finds it afterwards while it lives.
type loan struct {
	held  *vm.Light
	known weak.Pointer[vm.Light]
}

func pointersOf(L *lua.LState) *Pointers {
	rt := vm.RuntimeOf(L)
	if host, ok := rt.Host.(interface{ Pointers() *Pointers }); ok {
		return host.Pointers()
	}
	return vm.Local[Pointers](rt)
}

func (p *Pointers) lend(light *vm.Light) uint64 {
	if light.Value == nil {
		return 0
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.loans == nil {
		// A random start keeps the numbers of another node from finding a loan here.
		p.loans, p.lastID = map[uint64]*loan{}, rand.Uint64()>>1
	}
	p.lastID++
	p.loans[p.lastID] = &loan{light, weak.Make(light)}
	runtime.AddCleanup(light, p.forget, p.lastID)
	return p.lastID
}

func (p *Pointers) forget(id uint64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.loans, id)
}

// redeem returns Null for a number that this node did not lend.
func (p *Pointers) redeem(id uint64) *vm.Light {
	p.mu.Lock()
	defer p.mu.Unlock()
	if found := p.loans[id]; found != nil {
		light := found.known.Value()
		if found.held = nil; light != nil {
			return light
		}
	}
	return Null
}

// Null is the light userdata that points at nothing, such as JSON's null.
var Null = &vm.Light{}
