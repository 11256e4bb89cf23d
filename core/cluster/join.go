package cluster

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net"
	"os"
	"strconv"
	"strings"
	"time"

	"luanet/core/cluster/internal/directory"
	"luanet/core/cluster/internal/harbor"
)

// The defaults of Membership.
const (
	DefaultPrefix = "/luanet"
	DefaultLease  = 10 * time.Second
)

// Membership says how a node takes part in discovery.
type Membership struct {
	// Name is what other nodes call this one.
	Name string
	// Listen defaults to a free port of the interface that leads to etcd.
	Listen string
	// Advertise is the address that others dial, where that is not the one bound. It may leave out the port.
	Advertise string

	// Endpoints are etcd's. There must be one at least.
	Endpoints      []string
	TLS            *tls.Config
	User, Password string
	// Prefix keeps clusters that share an etcd apart.
	Prefix string
	// Lease is how long a dead node stays listed, in whole seconds.
	Lease time.Duration
	// Evicted is called if another node takes this one's name or harbor id, as it can once the lease has run out.
	Evicted func(error)
}

// Join registers the node in etcd and follows the others. If the node has a harbor id, its
// handles become reachable from theirs. Call it before the node has a service, and before other use of c.
func (c *Cluster) Join(ctx context.Context, m Membership) error {
	d := &discovery{cluster: c, ready: make(chan struct{}), members: map[string]record{}}
	d.board.d, d.board.early = d, map[string]string{}
	var err error
	d.directory, err = directory.Open(ctx, directory.Options{
		Endpoints: m.Endpoints, TLS: m.TLS, User: m.User, Password: m.Password,
		Prefix: strings.TrimSuffix(cmp.Or(m.Prefix, DefaultPrefix), "/"), Lease: cmp.Or(m.Lease, DefaultLease),
		Timeout: c.network.Timeout, Logf: c.network.Logf, Changed: d.changed, Regranted: d.regranted,
		Evicted: func(key, value string) {
			if m.Evicted != nil {
				m.Evicted(fmt.Errorf("while this node was out of touch with etcd, another took its place: %w", d.inUse(key, value)))
			}
		},
	})
	if err != nil {
		return err
	}
	c.discovery, d.release = d, c.node.HoldClock()
	if err = d.enter(ctx, m); err != nil {
		return err
	}
	close(d.ready)
	c.network.Logf(slog.LevelInfo, "cluster: joined as node %q at %s", d.self.Name, d.self.Address)
	return nil
}

func (d *discovery) enter(ctx context.Context, m Membership) error {
	c := d.cluster
	address, err := c.listenAsMember(m)
	if err != nil {
		return err
	}
	host, _ := os.Hostname() // without one, a restart only takes longer
	d.self = record{Name: m.Name, Address: address, Harbor: c.node.Harbor(), Host: host, Life: rand.Uint64()}
	keys := []string{nodesFolder + m.Name}
	if d.self.Harbor != 0 {
		keys = append(keys, fmt.Sprint(harborsFolder, d.self.Harbor))
	}
	for _, key := range keys {
		rival, err := d.directory.Seize(ctx, key, d.self.String(), d.judge(key))
		if err != nil {
			return err
		}
		if rival != "" {
			return d.inUse(key, rival)
		}
	}
	if d.self.Harbor != 0 {
		handles, err := harbor.ReserveHandles(ctx, c.node, d.directory)
		if err != nil {
			return err
		}
		d.handles.Store(handles)
		d.router, d.names = harbor.NewRouter(c.network, d.self.Life), harbor.NewNames(c.network, d.directory)
		c.network.Go(func() { handles.Keep(c.ctx) })
	}
	d.keys = keys
	return d.directory.Follow(ctx)
}

// judge lets a node that has crashed come back at once: its record names the very port that this process holds.
func (d *discovery) judge(key string) func(string) directory.Holder {
	var told bool
	return func(value string) directory.Holder {
		holder := parseRecord(value)
		if !holder.Stopping && holder.Host != "" && holder.Host == d.self.Host && holder.Address == d.self.Address && d.ownsAddress {
			return directory.HolderDead
		}
		if !told {
			told = true
			d.cluster.network.Logf(slog.LevelInfo, "cluster: %v; waiting to see whether that node is alive", d.inUse(key, value))
		}
		if holder.Stopping {
			return directory.HolderLeaving
		}
		return directory.HolderUnknown
	}
}

func (d *discovery) inUse(key, value string) error {
	holder := parseRecord(value)
	if name, isName := strings.CutPrefix(key, nodesFolder); isName {
		return fmt.Errorf("the node name %q is in use by the node at %s", name, holder.Address)
	}
	return fmt.Errorf("harbor id %d is in use by node %q at %s", d.self.Harbor, holder.Name, holder.Address)
}

// listenAsMember returns the address for other nodes to dial.
func (c *Cluster) listenAsMember(m Membership) (string, error) {
	listen := m.Listen
	if listen == "" {
		ip, err := interfaceTowards(m.Endpoints)
		if err != nil {
			return "", err
		}
		listen = net.JoinHostPort(ip, "0")
	}
	bound, err := c.Listen(listen, 0)
	if err != nil {
		return "", err
	}
	port := strconv.Itoa(bound.Port)
	host, advertisedPort, err := net.SplitHostPort(m.Advertise)
	if err != nil {
		host, advertisedPort = strings.Trim(m.Advertise, "[]"), port
	}
	switch {
	case host != "":
	case bound.IP.IsUnspecified():
		if host, err = interfaceTowards(m.Endpoints); err != nil {
			return "", err
		}
	default:
		host, _, _ = net.SplitHostPort(listen) // a name stays a name, for certificates to match
	}
	address := net.JoinHostPort(host, advertisedPort)
	c.discovery.ownsAddress = advertisedPort == port
	c.mu.Lock()
	defer c.mu.Unlock()
	c.listeners[address] = c.listeners[bound.String()]
	return address, nil
}

// interfaceTowards returns the local IP address that leads to etcd. Dialling UDP picks a route and sends nothing.
func interfaceTowards(endpoints []string) (ip string, err error) {
	for _, endpoint := range endpoints {
		if _, rest, hasScheme := strings.Cut(endpoint, "://"); hasScheme {
			endpoint = strings.TrimSuffix(rest, "/")
		}
		var conn net.Conn
		if conn, err = net.Dial("udp", endpoint); err == nil {
			ip = conn.LocalAddr().(*net.UDPAddr).IP.String()
			return ip, conn.Close()
		}
	}
	return "", fmt.Errorf("cannot tell which interface leads to etcd, so set cluster.listen: %w", err)
}

// A record is what etcd holds of a node.
type record struct {
	Name    string `json:"name"`
	Address string `json:"address"`
	Harbor  uint8  `json:"harbor,omitempty"`
	Host    string `json:"host"`
	// Life tells one run of the node from the next.
	Life     uint64 `json:"life,string"`
	Stopping bool   `json:"stopping,omitempty"`
}

func (r record) String() string {
	text, _ := json.Marshal(r) // plain fields cannot fail
	return string(text)
}

// parseRecord gives a record with no address for anything that a node did not write.
func parseRecord(value string) (r record) {
	if json.Unmarshal([]byte(value), &r) != nil {
		return record{}
	}
	return r
}
