package redis

import (
	"context"
	"errors"
	"net"
	"time"

	goredis "github.com/redis/go-redis/v9"
	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/host"
	"luanet/luabind/internal/lua/vm"
	"luanet/luabind/internal/module/db"
)

const (
	// maxUnread messages stop the reading, which leaves the rest with the server.
	maxUnread = 1024
	// redialDelay passes between two attempts to get a subscription back.
	redialDelay = 250 * time.Millisecond
)

var watcherClass = &vm.Class{
	Name: "redis.watch",
	Methods: vm.Functions{
		"subscribe":    change((*goredis.PubSub).Subscribe),
		"psubscribe":   change((*goredis.PubSub).PSubscribe),
		"unsubscribe":  change((*goredis.PubSub).Unsubscribe),
		"punsubscribe": change((*goredis.PubSub).PUnsubscribe),
		"message":      nextMessage, "close": closeWatcher,
	},
	Metamethods: vm.Functions{"__gc": closeWatcher},
}

// A watcher is a subscriber's connection. The driver dials again and repeats the subscriptions by itself.
type watcher struct {
	db.Jobs
	label   string
	line    *db.Line
	service *host.Service
	client  *goredis.Client
	pubsub  *goredis.PubSub
	room    chan struct{} // one token for each message on its way or unread

	// These belong to the service.
	unread  []delivery
	readers []lua.LValue // the tokens of waiting tasks
	closed  bool
}

type delivery struct {
	message *goredis.Message
	err     error
}

func checkWatcher(L *lua.LState) *watcher { return vm.CheckObject[*watcher](L, 1, "redis watch") }

func watch(L *lua.LState) int {
	options := db.CheckOptions(L, 1)
	settings := clientOptions(options.Address(defaultPort))
	settings.Username, settings.Password, settings.TLSConfig = options.Text("username", ""), options.Text("auth", ""), options.TLS()
	settings.ReadTimeout, settings.WriteTimeout = db.ConnectTimeout, db.ConnectTimeout // Receive has none
	w := &watcher{label: "redis at " + settings.Addr, service: host.Of(L), room: make(chan struct{}, maxUnread)}
	w.client = goredis.NewClient(settings)
	w.pubsub = w.client.Subscribe(context.Background())
	w.line = db.NewLine(L, w.label, w, lua.LNil)
	L.Push(watcherClass.New(L, w))
	w.line.Do(L, db.Job(func(ctx context.Context) (any, error) {
		err := w.pubsub.Ping(ctx)
		if err == nil {
			_, err = w.pubsub.ReceiveTimeout(ctx, db.ConnectTimeout)
		}
		if err != nil {
			return nil, db.ConnectError(settings.Addr, err)
		}
		go w.receive(ctx, w.service.Node().Core.HoldClock())
		return nil, nil
	}), 0)
	return 1
}

func (w *watcher) Close() {
	_, _ = w.pubsub.Close(), w.client.Close() // nobody is left to tell
}

func (w *watcher) receive(ctx context.Context, releaseClock func()) {
	defer releaseClock()
	for connected := true; ; {
		event, err := w.pubsub.Receive(ctx)
		if errors.Is(err, goredis.ErrClosed) || ctx.Err() != nil {
			return
		}
		message, _ := event.(*goredis.Message)
		switch {
		case broke(err) && connected:
			w.service.Post(func(*host.Service) { w.lose(err) })
		case broke(err):
			time.Sleep(redialDelay)
		case message != nil || err != nil:
			select {
			case w.room <- struct{}{}:
				w.service.Post(func(*host.Service) { w.deliver(delivery{message, err}) })
			case <-ctx.Done():
			}
		}
		connected = !broke(err)
	}
}

func (w *watcher) deliver(d delivery) {
	w.unread = append(w.unread, d)
	w.wakeReaders()
}

func (w *watcher) wakeReaders() {
	for _, token := range w.readers {
		w.service.Wakeup(token)
	}
	w.readers = nil
}

// lose tells a task that waits for a message. Otherwise the connection was idle.
func (w *watcher) lose(cause error) {
	if len(w.readers) > 0 {
		w.deliver(delivery{err: db.Lost{Cause: cause}})
	} else if !w.closed && !errors.Is(cause, net.ErrClosed) {
		w.line.Logf("the subscription is interrupted, so messages may be missed: %v", cause)
	}
}

// nextMessage returns the data, the channel, and the pattern if one matched.
func nextMessage(L *lua.LState) int {
	w := checkWatcher(L)
	for len(w.unread) == 0 && !w.closed {
		token := &vm.Light{Value: w}
		w.readers = append(w.readers, token)
		w.service.WaitIdle(L, token)
	}
	if w.closed {
		vm.Raise(L, "%s: the connection is closed", w.label)
	}
	next := w.unread[0]
	w.unread[0], w.unread = delivery{}, w.unread[1:]
	if !errors.As(next.err, &db.Lost{}) {
		<-w.room
	}
	if next.err != nil {
		db.Raise(L, w.label, next.err)
	}
	vm.Charge(L, len(next.message.Payload))
	count := vm.Return(L, lua.LString(next.message.Payload), lua.LString(next.message.Channel))
	if next.message.Pattern != "" {
		count += vm.Return(L, lua.LString(next.message.Pattern))
	}
	return count
}

// change makes a method that takes (watch, names...).
func change(apply func(*goredis.PubSub, context.Context, ...string) error) lua.LGFunction {
	return func(L *lua.LState) int {
		w := checkWatcher(L)
		var names []string
		for n := 2; n <= L.GetTop(); n++ {
			names = append(names, vm.CheckString(L, n))
		}
		if len(names) == 0 {
			return 0 // to the server, none would mean all
		}
		w.line.Do(L, db.Job(func(ctx context.Context) (any, error) {
			if err := apply(w.pubsub, ctx, names...); err != nil {
				return nil, db.Lost{Cause: err}
			}
			return nil, nil
		}), 0)
		return 0
	}
}

func closeWatcher(L *lua.LState) int {
	w := checkWatcher(L)
	w.closed = true
	w.line.Close()
	w.wakeReaders()
	return 0
}
