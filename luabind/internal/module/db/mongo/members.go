package mongo

import (
	"context"
	"errors"
	"maps"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/x/mongo/driver"
	"go.mongodb.org/mongo-driver/v2/x/mongo/driver/description"
	"go.mongodb.org/mongo-driver/v2/x/mongo/driver/topology"
	"go.mongodb.org/mongo-driver/v2/x/mongo/driver/xoptions"
)

// cursorLife is how long an unread cursor's member is remembered. It is twice what a server gives an idle session.
const cursorLife = time.Hour

// members lets a command go to the member that has its cursor, which RunCommand alone cannot.
type members struct{ *topology.Topology }

// A route travels in a command's context.
type route struct {
	member driver.Server // chosen by the driver if nil
	chosen func()
}

type routeKey struct{}

// useMembers makes the client that settings describe obey routes.
func useMembers(settings *options.ClientOptions) error {
	config, err := topology.NewConfig(settings, nil)
	if err != nil {
		return err
	}
	all, err := topology.New(config)
	if err != nil {
		return err
	}
	return xoptions.SetInternalClientOptions(settings, "deployment", members{all})
}

// SelectServer is part of driver.Deployment.
func (m members) SelectServer(ctx context.Context, selector description.ServerSelector) (_ driver.Server, err error) {
	r, routed := ctx.Value(routeKey{}).(*route)
	if !routed {
		return m.choose(ctx, selector)
	}
	if r.member == nil {
		if r.member, err = m.choose(ctx, selector); err != nil {
			return nil, err
		}
	}
	r.chosen()
	return r.member, nil
}

// choose looks again and again. The driver can miss news that comes just as it begins to wait,
// and the next comes only with a heartbeat, by when a connect has timed out.
func (m members) choose(ctx context.Context, selector description.ServerSelector) (driver.Server, error) {
	const lookTime = 250 * time.Millisecond
	for {
		look, cancel := context.WithTimeout(ctx, lookTime)
		member, err := m.Topology.SelectServer(look, selector)
		cancel()
		if ctx.Err() != nil || !errors.Is(err, context.DeadlineExceeded) {
			return member, err
		}
	}
}

type cursorHome struct {
	member driver.Server
	used   time.Time
}

// cursorHomes knows the member of each open cursor. The driver would choose anew among secondaries or routers.
type cursorHomes struct {
	byID  map[int64]cursorHome
	swept time.Time
}

// cursorID returns the cursor that a command is about, or zero.
func (c command) cursorID() (id int64) {
	switch c.name {
	case "getMore":
		id, _ = c.body.Lookup(c.name).AsInt64OK()
	case "killCursors":
		id, _ = c.body.Lookup("cursors", "0").AsInt64OK()
	}
	return id
}

// of returns the member that a command must go to, or nil.
func (h *cursorHomes) of(c command) driver.Server { return h.byID[c.cursorID()].member }

// note keeps the member of a cursor that a reply leaves open.
func (h *cursorHomes) note(c command, reply bson.Raw, member driver.Server) {
	delete(h.byID, c.cursorID())
	id, _ := reply.Lookup("cursor", "id").AsInt64OK()
	if id == 0 {
		return
	}
	now := time.Now()
	if now.Sub(h.swept) > cursorLife {
		maps.DeleteFunc(h.byID, func(_ int64, home cursorHome) bool { return now.Sub(home.used) > cursorLife })
		h.swept = now
	}
	h.byID[id] = cursorHome{member, now}
}
