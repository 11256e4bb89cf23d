package store

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"
)

const (
	redisPrefix = "luanet:entity:"
	redisPage   = 256
)

// redisSave travels whole with each write, so that a server that has restarted needs no second try.
const redisSave = `local v = redis.call("HGET", KEYS[1], "version")
if v and v ~= ARGV[1] then return 0 end
redis.call("HSET", KEYS[1], "version", ARGV[2], "record", ARGV[3])
return 1`

type redisStore struct{ client *redis.Client }

func openRedis(ctx context.Context, url string) (Store, error) {
	options, err := redis.ParseURL(url)
	if err != nil {
		return nil, err
	}
	options.MaxRetries, options.DialerRetries, options.ContextTimeoutEnabled = -1, 1, true
	options.ReadTimeout, options.WriteTimeout, options.PoolTimeout = cmp.Or(options.ReadTimeout, Timeout), Timeout, Timeout
	options.Protocol, options.DisableIdentity = 2, true
	s := redisStore{redis.NewClient(options)}
	if err := s.client.Ping(ctx).Err(); err != nil {
		_ = s.Close() // it has no connection
		return nil, err
	}
	return s, nil
}

func redisRecord(key Key, reply *redis.MapStringStringCmd) (Record, error) {
	fields, err := reply.Result()
	if err != nil || len(fields) == 0 {
		return Record{Key: key}, err
	}
	version, err := strconv.ParseInt(fields["version"], 10, 64)
	if err != nil || version <= 0 {
		return Record{}, fmt.Errorf("the hash of %v has no version", key)
	}
	return Record{key, version, fields["record"]}, nil
}

func (s redisStore) Load(ctx context.Context, key Key) (Record, error) {
	return redisRecord(key, s.client.HGetAll(ctx, redisPrefix+key.Joined()))
}

func (s redisStore) Save(ctx context.Context, writes []Write) []error {
	pipeline, replies := s.client.Pipeline(), make([]*redis.Cmd, len(writes))
	for i, w := range writes {
		replies[i] = pipeline.Eval(ctx, redisSave, []string{redisPrefix + w.Joined()}, w.Replaces, w.Version, w.Data)
	}
	_, failure := pipeline.Exec(ctx)
	results := make([]error, len(writes))
	for i, reply := range replies {
		switch {
		case reply.Err() != nil:
			results[i] = reply.Err()
		case reply.Val() == int64(0):
			results[i] = ErrConflict
		case reply.Val() != int64(1):
			results[i] = fmt.Errorf("the write had no answer: %w", failure)
		}
	}
	return results
}

func (s redisStore) Scan(ctx context.Context, visit func(Record) error) error {
	seen := map[string]bool{} // SCAN may give a key twice
	for cursor := uint64(0); ; {
		names, next, err := s.client.Scan(ctx, cursor, redisPrefix+"*", redisPage).Result()
		if err != nil {
			return err
		}
		pipeline, replies := s.client.Pipeline(), map[Key]*redis.MapStringStringCmd{}
		for _, name := range names {
			if !seen[name] {
				seen[name], replies[Split(strings.TrimPrefix(name, redisPrefix))] = true, pipeline.HGetAll(ctx, name)
			}
		}
		if _, err := pipeline.Exec(ctx); err != nil {
			return err
		}
		for key, reply := range replies {
			record, err := redisRecord(key, reply)
			if err == nil && record.Version > 0 {
				err = visit(record)
			}
			if err != nil {
				return err
			}
		}
		if cursor = next; cursor == 0 {
			return nil
		}
	}
}

// Doubts has none about a server that hides its settings.
func (s redisStore) Doubts(ctx context.Context) (doubts []string) {
	for _, wanted := range [][2]string{{"appendonly", "yes"}, {"appendfsync", "always"}, {"maxmemory-policy", "noeviction"}} {
		// The volatile policies evict only keys that expire, which records never do.
		if value := s.client.ConfigGet(ctx, wanted[0]).Val()[wanted[0]]; value != "" && value != wanted[1] && !strings.HasPrefix(value, "volatile-") {
			doubts = append(doubts, fmt.Sprintf("%s is %s, and should be %s", wanted[0], value, wanted[1]))
		}
	}
	return doubts
}

func (s redisStore) Close() error { return s.client.Close() }
