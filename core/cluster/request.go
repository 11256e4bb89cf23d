package cluster

import (
	"fmt"

	"luanet/core"
)

// A Request is a call or a send to a service of another node.
type Request struct {
	Node    string
	To      Address
	Payload string
	// Trace, unless empty, is the tag of skynet.trace.
	Trace string
	// Source gets one response or error message with this Session. Zero asks for no reply.
	Source  core.Handle
	Session int32
	// Via is the source of that message.
	Via core.Handle
}

func checkName(to Address) error {
	if len(to.Name) > MaxName {
		return fmt.Errorf("name length is invalid, must be between 1 and %d characters: %s", MaxName, to.Name)
	}
	return nil
}

// Submit queues a request, and never blocks. It is written at most once. An error means
// that the request is too large or the link too full; every other failure comes as a message.
func (c *Cluster) Submit(r *Request) error {
	if err := checkName(r.To); err != nil {
		return err
	}
	if len(r.Payload) > c.network.MaxMessage {
		_, err := c.network.Encode(r.Payload)
		return err
	}
	if c.standIns != nil && c.standIns[r.Node] != nil {
		c.standIns[r.Node].deliver(c, r)
		return nil
	}
	for {
		s, err := c.senderTo(r.Node)
		if err != nil {
			c.undeliverable(r, err)
			return nil
		}
		if err := s.link.CheckRoom(); err != nil {
			return err
		}
		if s.submit(r) {
			return nil
		}
	}
}

func (c *Cluster) undeliverable(r *Request, cause error) {
	if r.Session == 0 {
		c.network.Dropped.Add(1)
		c.network.Warnf("cluster: dropped a send to %v on node %q: %v", r.To, r.Node, cause)
		return
	}
	c.network.FailedCalls.Add(1)
	c.fail(caller{r.Source, r.Via, r.Session, r.To}, fmt.Sprintf("%q", r.Node), "cannot be reached: "+cause.Error(), true)
}

func (c *Cluster) fail(waiting caller, node, reason string, unsent bool) {
	callee := fmt.Sprintf("%v on node %s", waiting.callee, node)
	if waiting.callee == (Address{}) {
		callee = "the name table of node " + node
	}
	c.node.Fail(waiting.via, waiting.source, waiting.session, &core.Failure{Callee: callee, Reason: reason, Unsent: unsent})
}
