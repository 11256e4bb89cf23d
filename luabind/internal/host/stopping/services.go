package stopping

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"luanet/core"
)

const (
	// Grace is how long the stop waits for what may never come: a parked request, or a service that is not yet due.
	Grace = time.Second
	// parkedPoll is how often a stop that waits has the services look for parked requests.
	parkedPoll = Grace / 4
	// slowStop is when whoever pressed Ctrl-C would begin to wonder.
	slowStop = 3 * time.Second
	// lastRounds bounds the wait for services that never cease to send to each other.
	lastRounds = 16
)

// A Service is the handler of a service that runs users' code. Its methods return at once, but for DescribeBusy.
type Service interface {
	// StopInOrder is RunHooks, and then the service retires itself.
	core.OrderlyHandler
	// IsSystem reports whether the node runs it for its own needs. Those stop last.
	IsSystem() bool
	Traits() Traits
	// Drain runs its drain hooks.
	Drain()
	// Settle calls done once it has handled what is in its mailbox, and finished the requests then in progress.
	Settle(done func())
	// Settled reports whether it has had no message since it last settled.
	Settled() bool
	// RunHooks settles, runs the stop hooks, and calls done.
	RunHooks(done func())
	// FailParked fails the requests that earlier calls have found parked for Grace.
	FailParked()
	// DescribeBusy says what holds up its stop, in lines that each begin with a line break.
	DescribeBusy(ctx context.Context) string
	// Break ends the handler that it is running.
	Break()
}

// A walk takes the services through their stop. One goroutine runs it.
type walk struct {
	*Sequence
	ticker *time.Ticker
	// met are the services that have been asked to settle, which is when they learn their Traits.
	met map[*core.Service]bool
}

// stopServices returns the service that it was waiting for when ctx ended, or nil.
func (q *Sequence) stopServices(ctx context.Context) *core.Service {
	q.awaitDrainHooks(ctx)
	q.shutOut.Store(true)
	w := walk{Sequence: q, ticker: time.NewTicker(parkedPoll), met: map[*core.Service]bool{}}
	defer w.ticker.Stop()
	for {
		// Any step may launch more.
		seen, services := q.changes.Load(), q.node.Services()
		if len(services) == 0 {
			return nil
		}
		var busy *core.Service
		if users := slices.DeleteFunc(slices.Clone(services), isSystem); len(users) > 0 {
			busy = w.step(ctx, users, seen)
		} else {
			slices.Reverse(services)
			busy = w.end(ctx, services, seen)
		}
		if busy != nil {
			return busy
		}
	}
}

// awaitDrainHooks leaves half of the time for the saves, which matter more.
func (q *Sequence) awaitDrainHooks(ctx context.Context) {
	half, cancel := context.WithTimeout(ctx, q.timeout/2)
	defer cancel()
	if !poll(half, time.Millisecond, func() bool { return q.Hooks.Draining.Load() == 0 }) && ctx.Err() == nil {
		q.log.Log(0, slog.LevelWarn, "an on_drain function has taken half of stop_timeout; the stop goes on beside it")
	}
}

func isSystem(living *core.Service) bool {
	s, ok := living.Handler().(Service)
	return !ok || s.IsSystem()
}

func serviceOf(living *core.Service) Service { return living.Handler().(Service) }

// step runs the next wave of hooks, or ends the services if there is none. It does neither
// once the order may have changed, which it has when changes differs from seen.
func (w *walk) step(ctx context.Context, users []*core.Service, seen uint64) (busy *core.Service) {
	w.meet(ctx, users)
	members := make([]*member, len(users))
	for i, living := range users {
		members[i] = &member{Traits: serviceOf(living).Traits(), handle: living.Handle(), living: living}
	}
	order := arrange(members)
	wave, before := nextWave(order)
	if busy = w.settle(ctx, servicesOf(before), len(wave) == 0); busy != nil || w.changes.Load() != seen {
		return busy
	}
	if len(wave) == 0 {
		return w.end(ctx, servicesOf(order), seen)
	}
	return w.await(ctx, servicesOf(wave), func(living *core.Service, done func()) {
		if s := serviceOf(living); s.Traits().ExitsEarly {
			s.StopInOrder()
		} else {
			s.RunHooks(done)
		}
	})
}

func servicesOf(members []*member) []*core.Service {
	services := make([]*core.Service, len(members))
	for i, m := range members {
		services[i] = m.living
	}
	return services
}

func settleOne(living *core.Service, done func()) { serviceOf(living).Settle(done) }

// meet lets the requests that are on their way arrive before any hook saves. It waits only
// briefly, since a request in a service that stops late may be waiting for an earlier hook.
func (w *walk) meet(ctx context.Context, users []*core.Service) {
	strangers := slices.DeleteFunc(slices.Clone(users), func(living *core.Service) bool { return w.met[living] })
	for _, living := range strangers {
		w.met[living] = true
	}
	ctx, cancel := context.WithTimeout(ctx, Grace)
	defer cancel()
	w.await(ctx, strangers, settleOne)
}

// settle goes one by one, so that what each sends on reaches the later ones before their turn.
// For the last time, it repeats while that has woken earlier ones.
func (w *walk) settle(ctx context.Context, services []*core.Service, last bool) (busy *core.Service) {
	began := time.Now()
	for round, quiet := 0, false; !quiet && round < lastRounds && time.Since(began) < Grace; round++ {
		quiet = true
		for i, living := range services {
			if serviceOf(living).Settled() {
				continue
			}
			if busy = w.await(ctx, services[i:i+1], settleOne); busy != nil {
				return busy
			}
			quiet = !last
		}
	}
	return nil
}

// end retires services one by one, until the order may have changed.
func (w *walk) end(ctx context.Context, services []*core.Service, seen uint64) (busy *core.Service) {
	for i := range services {
		busy = w.await(ctx, services[i:i+1], func(living *core.Service, _ func()) {
			if stopper, ok := living.Handler().(core.OrderlyHandler); ok {
				stopper.StopInOrder()
			} else {
				w.node.Retire(living.Handle())
			}
		})
		if busy != nil || w.changes.Load() != seen {
			break
		}
	}
	return busy
}

// await asks all of the services, and waits until each has called done or is gone. It returns one that has not if ctx ends.
func (w *walk) await(ctx context.Context, services []*core.Service, ask func(living *core.Service, done func())) *core.Service {
	if len(services) > 0 && ctx.Err() != nil {
		return services[0]
	}
	finished := make([]chan struct{}, len(services))
	for i, living := range services {
		finished[i] = make(chan struct{}, 2)
		done := func() { finished[i] <- struct{}{} }
		defer w.node.Watch(living.Handle(), done)()
		ask(living, done)
	}
	noticeAt, stuckAt := time.Now().Add(slowStop), -1
	for i := 0; i < len(services); {
		select {
		case <-finished[i]:
			i++
		case <-ctx.Done():
			return services[i]
		case now := <-w.ticker.C:
			if now.After(noticeAt) {
				noticeAt = now.Add(w.timeout)
				w.log.Log(services[i].Handle(), slog.LevelInfo, "the stop is waiting for service "+services[i].String()+"; a second signal gives up")
			}
			// Asking every service costs too much for a stop that is moving.
			if stuckAt == i {
				w.failParked()
				w.ticker.Reset(parkedPoll)
			}
			stuckAt = i
		}
	}
	return nil
}

// failParked asks every service, since the one that is due may wait for a request that is parked in
// any other. It spares them while a hook runs: that may be the caller, or about to wake them.
func (w *walk) failParked() {
	if w.Hooks.Stopping.Load() > 0 {
		return
	}
	for _, living := range w.node.Services() {
		if s, ok := living.Handler().(Service); ok {
			s.FailParked()
		}
	}
}
