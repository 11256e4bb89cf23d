package cluster

import "luanet/core"

type proxyTarget struct {
	node string
	to   Address
}

// Proxy returns a local service that passes lua and snax messages on to a service of another node. A target has one proxy.
func (c *Cluster) Proxy(node string, to Address) (core.Handle, error) {
	if err := checkName(to); err != nil {
		return 0, err
	}
	target := proxyTarget{node, to}
	c.mu.Lock()
	if known := c.proxies[target]; known != 0 && c.node.Lookup(known) != nil {
		c.mu.Unlock()
		return known, nil
	}
	p := &proxy{cluster: c, target: target}
	self, err := c.spawnRelay("clusterproxy", p.handle)
	if err != nil {
		c.mu.Unlock()
		return 0, err
	}
	c.proxies[target] = self
	c.mu.Unlock()
	c.node.Watch(self, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.proxies[target] == self {
			delete(c.proxies, target)
		}
	})
	return self, nil
}

type proxy struct {
	cluster *Cluster
	target  proxyTarget
	// traces holds the tag that a service has sent ahead of its next request.
	traces map[core.Handle]string
}

func (p *proxy) handle(r *relay, m *core.Message) {
	c := p.cluster
	switch m.Type() {
	case core.TypeLua, core.TypeSnax:
	case core.TypeTrace:
		if p.traces == nil {
			p.traces = map[core.Handle]string{}
		}
		p.traces[m.Source], _ = m.Payload.(string)
		return
	default:
		r.refuse(m, "is a cluster proxy, which passes on only lua and snax messages")
		return
	}
	request := Request{Node: p.target.node, To: p.target.to, Trace: p.traces[m.Source], Source: m.Source, Session: m.Session, Via: r.self}
	delete(p.traces, m.Source)
	var err error
	if request.Payload, err = c.network.Encode(m.Payload); err == nil {
		err = c.Submit(&request)
	}
	switch {
	case err == nil:
	case m.Session != 0:
		r.refuse(m, "could not pass it on: "+err.Error())
	default:
		c.network.Dropped.Add(1)
		c.network.Warnf("cluster: a proxy dropped a send from %v: %v", m.Source, err)
	}
}
