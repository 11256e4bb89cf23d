package socket

import (
	"math"

	lua "github.com/yuin/gopher-lua"

	"luanet/core/socket"
	"luanet/luabind/internal/host/pack"
	"luanet/luabind/internal/lua/vm"
)

// A packet is a big-endian length of lengthSize bytes, and then that many bytes.
const lengthSize = 2

// Netpack is skynet.netpack.
var Netpack = &vm.Library{Name: "netpack", Functions: vm.Functions{
	"filter": filter, "pop": popPacket, "pack": packPacket, "clear": clearPackets, "tostring": packetText,
}}

type packet struct {
	id   socket.ID
	text string
}

// A packetQueue cuts the input of many connections into packets.
type packetQueue struct {
	partial map[socket.ID]buffer
	whole   []packet
	next    int // in whole
	held    map[socket.ID]*heldInput
}

func newPacketQueue() *packetQueue {
	return &packetQueue{partial: map[socket.ID]buffer{}, held: map[socket.ID]*heldInput{}}
}

var queueClass = vm.Class{Name: "netpack.queue"}

// cut queues the packets that a piece of input completes, and returns their count.
func (q *packetQueue) cut(id socket.ID, piece string) (count int) {
	input := q.partial[id]
	input.push(piece)
	for held := q.held[id] != nil; !held; count++ {
		text, whole := takePacket(&input)
		if !whole {
			break
		}
		q.whole = append(q.whole, packet{id, text})
	}
	q.keep(id, input)
	return count
}

func takePacket(input *buffer) (text string, whole bool) {
	if input.size() < lengthSize {
		return "", false
	}
	size := lengthSize + int(input.text[0])<<8 + int(input.text[1])
	if input.size() < size {
		return "", false
	}
	return input.take(size, 0)[lengthSize:], true
}

func (q *packetQueue) keep(id socket.ID, input buffer) {
	if input.size() > 0 {
		q.partial[id] = input
	} else {
		delete(q.partial, id)
	}
}

func (q *packetQueue) pushNext(L *lua.LState) int {
	if q.next == len(q.whole) {
		return 0
	}
	p := q.whole[q.next]
	q.whole[q.next] = packet{}
	if q.next++; 2*q.next >= len(q.whole) {
		left := copy(q.whole, q.whole[q.next:])
		clear(q.whole[left:])
		q.whole, q.next = q.whole[:left], 0
	}
	L.Push(idValue(L, p.id))
	return 1 + pack.PushPair(L, p.text, len(p.text))
}

var eventData, eventMore lua.LValue = lua.LString("data"), lua.LString("more")

// filter(queue, msg, sz) returns the queue, then what happened and its details. A nil queue is made.
func filter(L *lua.LState) int {
	event := checkEvent(L, 2)
	if vm.Arg(L, 1) == lua.LNil {
		L.Replace(1, queueClass.New(L, newPacketQueue()))
	}
	q, id := vm.CheckObject[*packetQueue](L, 1, queueClass.Name), idValue(L, event.ID)
	L.SetTop(1)
	switch event.Kind {
	case socket.Data:
		if o := ownerOf(L); o.shutsOut(event.ID) {
			o.table.Pause(event.ID)
			input := q.partial[event.ID]
			input.push(event.Text)
			q.keep(event.ID, input)
		} else if count := q.cut(event.ID, event.Text); count == 1 && len(q.whole)-q.next == 1 {
			L.Push(eventData)
			q.pushNext(L)
		} else if count > 0 {
			L.Push(eventMore)
		}
	case socket.Opened:
		vm.Return(L, lua.LString("init"), id, lua.LString(event.Text), vm.Integer(int64(event.N)))
	case socket.Accepted:
		ownerOf(L).own(socket.ID(event.N))
		vm.Return(L, lua.LString("open"), vm.Integer(int64(event.N)), lua.LString(event.Text))
	case socket.Closed:
		if q.held[event.ID] == nil {
			delete(q.partial, event.ID)
		}
		vm.Return(L, lua.LString("close"), id)
	case socket.Failed:
		delete(q.partial, event.ID)
		vm.Return(L, lua.LString("error"), id, lua.LString(event.Text))
	case socket.Backlog:
		vm.Return(L, lua.LString("warning"), id, vm.Integer(int64(event.N)))
	}
	return L.GetTop()
}

func popPacket(L *lua.LState) int {
	if q, ok := vm.ToObject[*packetQueue](vm.Arg(L, 1)); ok {
		return q.pushNext(L)
	}
	return 0
}

func clearPackets(L *lua.LState) int {
	if q, ok := vm.ToObject[*packetQueue](vm.Arg(L, 1)); ok {
		*q = *newPacketQueue()
	}
	return 0
}

func packPacket(L *lua.LState) int {
	text := checkData(L, 1)
	if len(text) > math.MaxUint16 {
		vm.Raise(L, "Invalid size (too long) of data : %d", len(text))
	}
	whole := string([]byte{byte(len(text) >> 8), byte(len(text))}) + text
	return pack.PushPair(L, whole, len(whole))
}

func packetText(L *lua.LState) int { return pushText(L, vm.Opt(L, 1, pack.CheckBytes, "")) }
