package redis

import (
	"context"
	"fmt"
	"net"
	"sync"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"luanet/luabind/internal/module/db"
)

const (
	// redialDelay passes between two attempts to get the subscriptions back.
	redialDelay = 250 * time.Millisecond
	// A movable subscriber pings, and gives up a server that stays silent: one whose host has died closes nothing.
	pingInterval = 2 * time.Second
	maxSilence   = 3 * pingInterval
)

// A topic is a channel or a pattern.
type topic struct {
	name      string
	isPattern bool
}

// A change subscribes to one topic, or leaves it. Each is a command of its own, because the server refuses a command whole.
type change struct {
	topic
	leave bool
}

func (c *change) send(ctx context.Context, to *goredis.PubSub) error {
	switch {
	case c.leave && c.isPattern:
		return to.PUnsubscribe(ctx, c.name)
	case c.leave:
		return to.Unsubscribe(ctx, c.name)
	case c.isPattern:
		return to.PSubscribe(ctx, c.name)
	}
	return to.Subscribe(ctx, c.name)
}

// A subscriber keeps its subscriptions across links.
type subscriber struct {
	db.Jobs
	target
	// movable has one link only. Its owner takes the subscriptions to another server once that is lost.
	movable bool
	ctx     context.Context
	cancel  func()

	mu     sync.Mutex
	link   *link // nil between connections
	pubsub *goredis.PubSub
	spent  bool
	// wanted has the change that last asked for each topic.
	wanted map[topic]*change
	// unanswered is in the order of the answers, since a refusal names no topic. A ping is nil.
	unanswered []*change
}

func (s *subscriber) Close() {
	s.cancel()
	s.disconnect()
}

func (s *subscriber) disconnect() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.link != nil {
		s.link.close()
		_ = s.pubsub.Close() // its socket is closed already
	}
	s.link, s.pubsub, s.unanswered = nil, nil, nil
}

// connected returns the link's PubSub. A new one is given what is wanted. It needs mu.
func (s *subscriber) connected() (*goredis.PubSub, error) {
	if s.link != nil {
		return s.pubsub, nil
	}
	if s.spent {
		return nil, db.Lost{Cause: net.ErrClosed}
	}
	l, err := s.connect(s.ctx)
	if err != nil {
		return nil, db.ConnectError(s.address, err)
	}
	// Unlike a session, it cannot log in later.
	if err := l.conn.Ping(s.ctx).Err(); broke(err) || goredis.IsAuthError(err) {
		l.close()
		return nil, db.ConnectError(s.address, err)
	}
	l.lent <- l.stream
	s.link, s.pubsub, s.spent = l, l.client.Subscribe(s.ctx), s.movable
	for _, c := range s.wanted {
		_ = s.ask(c) // the reader finds a broken link too
	}
	return s.pubsub, nil
}

// ask needs mu and a link.
func (s *subscriber) ask(c *change) error {
	s.unanswered = append(s.unanswered, c)
	if c == nil {
		return s.pubsub.Ping(s.ctx)
	}
	return c.send(s.ctx, s.pubsub)
}

// apply does not wait for the answers. Even if it fails, the changes hold for the next link.
func (s *subscriber) apply(changes []*change) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, err := s.connected()
	for _, c := range changes {
		if s.wanted[c.topic] = c; c.leave {
			delete(s.wanted, c.topic)
		}
		if err != nil {
			continue
		}
		if cause := s.ask(c); cause != nil {
			err = db.Lost{Cause: cause}
		}
	}
	return err
}

func (s *subscriber) keepPinging() {
	for {
		select {
		case <-s.ctx.Done():
			return
		case <-time.After(pingInterval):
		}
		s.mu.Lock()
		if s.link != nil {
			_ = s.ask(nil) // the reader finds a broken link too
		}
		s.mu.Unlock()
	}
}

// run passes on each message, each refusal and each loss of a link, until the subscriber closes.
func (s *subscriber) run(deliver func(delivery), lose func(cause error)) {
	for {
		began := time.Now()
		s.mu.Lock()
		pubsub, err := s.connected()
		s.mu.Unlock()
		if err == nil {
			err = s.read(pubsub, deliver)
			if s.disconnect(); s.ctx.Err() == nil {
				lose(err)
			}
		}
		if s.movable || s.ctx.Err() != nil {
			return
		}
		time.Sleep(redialDelay - time.Since(began))
	}
}

// read returns why the link is of no more use.
func (s *subscriber) read(pubsub *goredis.PubSub, deliver func(delivery)) error {
	var timeout time.Duration
	if s.movable {
		timeout = maxSilence
	}
	for {
		event, err := pubsub.ReceiveTimeout(s.ctx, timeout)
		if broke(err) {
			return err
		}
		if message, isMessage := event.(*goredis.Message); isMessage {
			deliver(delivery{message: message})
			continue
		}
		switch c := s.answered(); {
		case err == nil, c == nil:
		case goredis.HasErrorPrefix(err, "BUSY"): // a script is running, so a later link will do better
			return err
		default:
			s.forget(c)
			deliver(delivery{err: fmt.Errorf("%w (for %q)", err, c.name)})
		}
	}
}

func (s *subscriber) answered() (c *change) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.unanswered) > 0 {
		c, s.unanswered = s.unanswered[0], s.unanswered[1:]
	}
	return c
}

func (s *subscriber) forget(refused *change) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.wanted[refused.topic] == refused {
		delete(s.wanted, refused.topic)
	}
}
