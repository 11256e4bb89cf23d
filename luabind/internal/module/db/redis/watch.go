package redis

import (
	"context"
	"errors"

	goredis "github.com/redis/go-redis/v9"
	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/host"
	"luanet/luabind/internal/lua/vm"
	"luanet/luabind/internal/module/db"
)

// maxUnread messages stop the reading, which leaves the rest with the server.
const maxUnread = 1024

var watcherClass = &vm.Class{
	Name: "redis.watch",
	Methods: vm.Functions{
		"subscribe":    changer(change{}),
		"psubscribe":   changer(change{topic: topic{isPattern: true}}),
		"unsubscribe":  changer(change{leave: true}),
		"punsubscribe": changer(change{topic: topic{isPattern: true}, leave: true}),
		"message":      nextMessage, "close": closeWatcher,
	},
	Metamethods: vm.Functions{"__gc": closeWatcher},
}

// A watcher brings what a subscriber gets to the tasks of a service.
type watcher struct {
	*subscriber
	line    *db.Line
	service *host.Service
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

// watch takes (options, movable).
func watch(L *lua.LState) int {
	options := db.CheckOptions(L, 1)
	s := &subscriber{target: targetOf(options), movable: lua.LVAsBool(vm.Arg(L, 2)), wanted: map[topic]*change{}}
	delete(s.settings, "SELECT") // channels belong to no database
	s.ctx, s.cancel = context.WithCancel(context.Background())
	w := &watcher{subscriber: s, service: host.Of(L), room: make(chan struct{}, maxUnread)}
	w.line = db.NewLine(L, s.label(), s, options.Value("overload"))
	L.Push(watcherClass.New(L, w))
	w.line.Do(L, db.Job(func(ctx context.Context) (any, error) {
		context.AfterFunc(ctx, s.cancel)
		if err := s.apply(nil); err != nil {
			return nil, err
		}
		if s.movable {
			go s.keepPinging()
		}
		go w.receive(w.service.Node().Core.HoldClock())
		return nil, nil
	}), 0)
	return 1
}

// References is for the sweep.
func (w *watcher) References(visit func(lua.LValue)) { w.line.References(visit) }

func (w *watcher) receive(releaseClock func()) {
	defer releaseClock()
	w.run(func(d delivery) {
		select {
		case w.room <- struct{}{}:
			w.service.Post(func(*host.Service) { w.deliver(d) })
		case <-w.ctx.Done():
		}
	}, func(cause error) { w.service.Post(func(*host.Service) { w.lose(cause) }) })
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

// lose tells a task that waits for a message. Otherwise the connection was idle, and only an owner who must move it is told.
func (w *watcher) lose(cause error) {
	if len(w.readers) > 0 || w.movable {
		w.deliver(delivery{err: db.Lost{Cause: cause}})
	} else if !w.closed {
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
		vm.Raise(L, "%s: the connection is closed", w.label())
	}
	next := w.unread[0]
	w.unread[0], w.unread = delivery{}, w.unread[1:]
	if !errors.As(next.err, &db.Lost{}) {
		<-w.room
	}
	if next.err != nil {
		db.Raise(L, w.label(), next.err)
	}
	count := vm.Return(L, payloadOf(L, next.message), lua.LString(next.message.Channel))
	if next.message.Pattern != "" {
		count += vm.Return(L, lua.LString(next.message.Pattern))
	}
	return count
}

// payloadOf gives a list for the keys that CLIENT TRACKING reports.
func payloadOf(L *lua.LState, message *goredis.Message) lua.LValue {
	if message.PayloadSlice == nil {
		vm.Charge(L, len(message.Payload))
		return lua.LString(message.Payload)
	}
	var keys []lua.LValue
	for _, key := range message.PayloadSlice {
		keys = append(keys, lua.LString(key))
	}
	return vm.NewList(keys)
}

// changer makes a method that takes (watch, names...).
func changer(kind change) lua.LGFunction {
	return func(L *lua.LState) int {
		w, size := checkWatcher(L), 0
		var changes []*change
		for n := 2; n <= L.GetTop(); n++ {
			c := kind
			c.name = vm.CheckString(L, n)
			changes, size = append(changes, &c), size+len(c.name)
		}
		if len(changes) > 0 {
			w.line.Do(L, db.Job(func(context.Context) (any, error) { return nil, w.apply(changes) }), size)
		}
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
