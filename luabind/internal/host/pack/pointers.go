package pack

import (
	"container/list"
	"math/bits"
	"math/rand/v2"
	"reflect"
	"runtime"
	"sync"
	"weak"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
)

// Pointers lets light userdata pass through bytes within one node, as numbers
// that mean nothing elsewhere. The zero value is ready.
//
// Packed bytes keep their userdata alive, as a table would. A copy of the bytes, such as one joined
// to a header, cannot. For its sake the node also holds the newest userdata that have not been unpacked.
type Pointers struct {
	mu              sync.Mutex
	firstID, lastID uint64
	byID            map[uint64]*loan
	byLight         map[weak.Pointer[vm.Light]]*loan
	unread          list.List // of *loan, oldest first
	unreadBytes     int
}

const (
	maxUnreadBytes = 32 << 20
	loanBytes      = 256
)

// A loan is the number of a userdata, for as long as that lives.
type loan struct {
	id    uint64
	known weak.Pointer[vm.Light]
	// These are set while it has been packed more often than unpacked.
	held         *vm.Light
	place        *list.Element
	times, bytes int
}

func pointersOf(L *lua.LState) *Pointers {
	rt := vm.RuntimeOf(L)
	if host, ok := rt.Host.(interface{ Pointers() *Pointers }); ok {
		return host.Pointers()
	}
	return vm.Local[Pointers](rt)
}

func (p *Pointers) lend(light *vm.Light) uint64 {
	known := weak.Make(light)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.byID == nil {
		p.byID, p.byLight = map[uint64]*loan{}, map[weak.Pointer[vm.Light]]*loan{}
		// A random start keeps the numbers of another node from finding a loan here.
		p.firstID = rand.Uint64()>>1 + 1
		p.lastID = p.firstID - 1
	}
	l := p.byLight[known]
	if l == nil {
		p.lastID++
		l = &loan{id: p.lastID, known: known}
		p.byID[l.id], p.byLight[known] = l, l
		runtime.AddCleanup(light, p.forget, l.id)
	}
	p.hold(l, light)
	return l.id
}

func (p *Pointers) hold(l *loan, light *vm.Light) {
	if l.times++; l.held != nil {
		p.unread.MoveToBack(l.place)
		return
	}
	data, _ := light.Value.(string)
	l.held, l.place, l.bytes = light, p.unread.PushBack(l), loanBytes+len(data)
	for p.unreadBytes += l.bytes; p.unreadBytes > maxUnreadBytes && p.unread.Len() > 1; {
		p.release(p.unread.Front().Value.(*loan))
	}
}

func (p *Pointers) release(l *loan) {
	p.unread.Remove(l.place)
	p.unreadBytes -= l.bytes
	l.held, l.place, l.times = nil, nil, 0
}

func (p *Pointers) forget(id uint64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.byLight, p.byID[id].known)
	delete(p.byID, id)
}

// redeem returns Null for a number that this node did not lend.
func (p *Pointers) redeem(id uint64) *vm.Light {
	p.mu.Lock()
	defer p.mu.Unlock()
	if l := p.byID[id]; l != nil {
		if light := l.known.Value(); light != nil {
			if l.times > 1 {
				l.times--
			} else if l.held != nil {
				p.release(l)
			}
			return light
		}
	}
	if id != 0 && p.firstID <= id && id <= p.lastID {
		return dangling
	}
	return Null
}

// keeping returns data as a string that keeps lights alive: its bytes lie in one allocation with their list.
func keeping(data []byte, lights []*vm.Light) string {
	// Go never frees a type, so sizes are rounded up to eight for each power of two.
	step := 1 << max(bits.Len(uint(len(data)))-4, 4)
	carrier := reflect.New(reflect.StructOf([]reflect.StructField{
		{Name: "Lights", Type: reflect.TypeOf(lights)},
		{Name: "Bytes", Type: reflect.ArrayOf((len(data)+step-1)/step*step, reflect.TypeFor[byte]())},
	})).Elem()
	carrier.Field(0).Set(reflect.ValueOf(lights))
	room := carrier.Field(1).Bytes()
	return vm.Bytes(room[:copy(room, data)])
}

// Null is the light userdata that points at nothing, such as JSON's null.
var Null = &vm.Light{}

// dangling is unpacked in place of a userdata that is gone.
var dangling = &vm.Light{Value: new(byte)}
