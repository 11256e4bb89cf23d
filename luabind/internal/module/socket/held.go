package socket

import (
	"slices"

	lua "github.com/yuin/gopher-lua"

	"luanet/core/socket"
	"luanet/luabind/internal/host/pack"
	"luanet/luabind/internal/lua/vm"
)

// A gate holds a client while its agent is behind. The socket is paused, and what was read
// before that waits here, mostly uncut, so that it costs the other clients next to nothing.

// Gate is for snax.gateserver.
var Gate = &vm.Library{Name: "gate", Functions: vm.Functions{"hold": holdClient, "next_held": nextHeld, "drop_held": dropHeld}}

// heldInput is a client's whole packets. The rest is in packetQueue.partial.
type heldInput struct{ packets []string }

func checkQueue(L *lua.LState) (*packetQueue, socket.ID) {
	return vm.CheckObject[*packetQueue](L, 1, queueClass.Name), checkID(L, 2)
}

// holdClient(queue, id, msg, sz) puts a packet back, and keeps the client's later ones behind it.
func holdClient(L *lua.LState) int {
	q, id := checkQueue(L)
	text := pack.CheckBytes(L, 3)
	if held := q.held[id]; held != nil {
		held.packets = slices.Insert(held.packets, 0, text)
		return 0
	}
	held := &heldInput{packets: []string{text}}
	others := slices.DeleteFunc(q.whole[q.next:], func(p packet) bool {
		if p.id == id {
			held.packets = append(held.packets, p.text)
		}
		return p.id == id
	})
	q.whole, q.held[id] = q.whole[:q.next+len(others)], held
	ownerOf(L).table.Pause(id)
	return 0
}

// nextHeld(queue, id) returns the client's next packet. Once there is none, it reads the client again.
func nextHeld(L *lua.LState) int {
	q, id := checkQueue(L)
	o, held := ownerOf(L), q.held[id]
	if held == nil || o.shutsOut(id) {
		return 0
	}
	if len(held.packets) > 0 {
		text := held.packets[0]
		held.packets = held.packets[1:]
		return pack.PushPair(L, text, len(text))
	}
	input := q.partial[id]
	if text, whole := takePacket(&input); whole {
		q.keep(id, input)
		return pack.PushPair(L, text, len(text))
	}
	delete(q.held, id)
	o.table.Resume(id)
	return 0
}

// dropHeld(queue, id) forgets the input of a client that is closed.
func dropHeld(L *lua.LState) int {
	q, id := checkQueue(L)
	delete(q.held, id)
	delete(q.partial, id)
	return 0
}
