package mongo

import (
	"context"
	"errors"
	"net"
	"sync"
	"time"

	"go.mongodb.org/mongo-driver/v2/event"
	driver "go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"luanet/luabind/internal/module/db"
)

// probeTime bounds the wait for an address that the client can do without.
const probeTime = time.Second

// errDropped proves that a command has not run: the server had left before all of it was written.
var errDropped = errors.New("the server closed the connection while it was idle")

// A dialer maps the names that members have for themselves to the addresses that lead to them from here.
// The driver knows a member by its own name only, which is of no use behind a forwarded port.
type dialer map[string]string

func (d dialer) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	if forwarded, ok := d[address]; ok {
		address = forwarded
	}
	conn, err := (&net.Dialer{}).DialContext(ctx, network, address)
	if tcp, ok := conn.(*net.TCPConn); ok {
		return checkedConn{tcp}, err
	}
	return conn, err
}

// A checkedConn makes up for the driver, which uses a pooled connection without looking at it.
type checkedConn struct{ *net.TCPConn }

func (c checkedConn) Write(data []byte) (int, error) {
	if ended, _ := db.Peek(c.TCPConn); ended {
		return 0, errDropped
	}
	return c.TCPConn.Write(data)
}

// greet asks one server what it is. It sends no login.
func greet(ctx context.Context, settings *options.ClientOptions, address string) (event.ServerDescription, error) {
	answers, failures := make(chan event.ServerDescription, 1), make(chan error, 1)
	alone := options.Client().SetHosts([]string{address}).SetDirect(true).SetTLSConfig(settings.TLSConfig)
	alone.DisableOCSPEndpointCheck = settings.DisableOCSPEndpointCheck
	alone.DisableCertificateRevocationCheck = settings.DisableCertificateRevocationCheck
	client, err := driver.Connect(alone.SetServerMonitoringMode(options.ServerMonitoringModePoll).SetServerMonitor(&event.ServerMonitor{
		ServerHeartbeatSucceeded: func(e *event.ServerHeartbeatSucceededEvent) { offer(answers, e.Reply) },
		ServerHeartbeatFailed:    func(e *event.ServerHeartbeatFailedEvent) { offer(failures, e.Failure) },
	}))
	if err != nil {
		return event.ServerDescription{}, err
	}
	defer func() { _ = client.Disconnect(ctx) }() // it closes the socket either way
	select {
	case answer := <-answers:
		return answer, nil
	case err = <-failures:
	case <-ctx.Done():
		err = ctx.Err()
	}
	return event.ServerDescription{}, err
}

func offer[T any](to chan<- T, value T) {
	select {
	case to <- value:
	default:
	}
}

// answersToItsName is false also if the name leads to another server, as "localhost" in a container may.
func answersToItsName(ctx context.Context, settings *options.ClientOptions, member event.ServerDescription) bool {
	if member.CanonicalAddr.String() == member.Addr.String() {
		return true
	}
	ctx, cancel := context.WithTimeout(ctx, probeTime)
	defer cancel()
	named, err := greet(ctx, settings, member.CanonicalAddr.String())
	return err == nil && named.TopologyVersionProcessID == member.TopologyVersionProcessID
}

// findForwarded greets the given hosts. If none answers it fails at once, where the driver would keep trying.
func findForwarded(ctx context.Context, settings *options.ClientOptions) (dialer, error) {
	greeting, cancel := context.WithTimeout(ctx, *settings.ServerSelectionTimeout)
	defer cancel()
	var all sync.WaitGroup
	members, failures := make([]*event.ServerDescription, len(settings.Hosts)), make([]error, len(settings.Hosts))
	named := make([]bool, len(settings.Hosts))
	for i, host := range settings.Hosts {
		all.Go(func() {
			var member event.ServerDescription
			if member, failures[i] = greet(greeting, settings, host); failures[i] == nil {
				time.AfterFunc(probeTime, cancel)
				members[i], named[i] = &member, answersToItsName(ctx, settings, member)
			}
		})
	}
	all.Wait()
	forwarded, err := dialer{}, errors.Join(failures...)
	for i, member := range members {
		if member == nil {
			continue
		}
		if err = nil; !named[i] {
			forwarded[member.CanonicalAddr.String()] = member.Addr.String()
		}
	}
	return forwarded, err
}
