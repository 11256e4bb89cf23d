package cluster

import (
	"errors"
	"maps"
	"slices"

	"luanet/core"
	"luanet/core/cluster/internal/wire"
)

// standIns are the local services that a test has put in the place of another node's.
type standIns map[Address]core.Handle

// StandIn sends to a local service what is meant for one on another node. While a node has a stand-in, nothing
// goes to the real one. It is for a simulation, in which one handler runs at a time.
func (c *Cluster) StandIn(node string, to Address, local core.Handle) (undo func()) {
	if c.standIns == nil {
		c.standIns = map[string]standIns{}
	}
	if c.standIns[node] == nil {
		c.standIns[node] = standIns{}
	}
	c.standIns[node][to] = local
	return func() {
		if delete(c.standIns[node], to); len(c.standIns[node]) == 0 {
			delete(c.standIns, node)
		}
	}
}

func (all standIns) deliver(c *Cluster, r *Request) {
	to, isQuery := r.To, r.To == Address{}
	if isQuery {
		to.Name = "@" + wire.UnpackName(r.Payload)
	}
	local := all[to]
	if local == 0 && slices.Contains(slices.Collect(maps.Values(all)), to.Handle) {
		local = to.Handle // as a query gave it
	}
	var err error
	switch {
	case local == 0:
		err = errors.New("the test has mocked that node, but not " + to.String())
	case isQuery:
		answer := wire.PackHandle(uint32(local))
		m := core.NewMessage(r.Via, core.TypeResponse, r.Session, answer, len(answer))
		err = c.node.Send(r.Source, &m)
	default:
		m := core.NewMessage(r.Source, core.TypeLua, r.Session, r.Payload, len(r.Payload))
		err = c.node.Send(local, &m)
	}
	if err != nil {
		c.undeliverable(r, err)
	}
}
