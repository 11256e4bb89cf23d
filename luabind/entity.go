package luabind

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"luanet/core/cluster"
	"luanet/luabind/internal/host"
	"luanet/luabind/internal/module/entity"
	"luanet/luabind/internal/module/entity/store"
)

// defaultStore lies beside the script.
const defaultStore = "entities.db"

// An EntityConfig is the [entity] table, which docs/entities.md describes.
type EntityConfig struct {
	// Store is a SQLite file, or a redis://, mysql:// or mongodb:// URL.
	Store string `toml:"store" path:"true"`
	// Kinds, unless nil, are the only kinds that the node hosts.
	Kinds []string `toml:"kinds"`
}

func (c *Config) entityStore() (store.Place, error) {
	place := store.Place(cmp.Or(c.Entity.Store, filepath.Join(cmp.Or(c.Dir, filepath.Dir(c.Script)), defaultStore)))
	if !place.IsFile() {
		return place, place.Check()
	}
	path, err := filepath.Abs(string(place)) // a service may change the folder
	return store.Place(path), err
}

func (c *Config) sharesEntities() bool {
	hostsNone := c.Entity.Kinds != nil && len(c.Entity.Kinds) == 0
	return len(c.Cluster.Etcd) > 0 && (hostsNone || !store.Place(c.Entity.Store).IsFile())
}

func (c *Config) attachEntities(node *host.Node) error {
	place, err := c.entityStore()
	if err != nil {
		return fmt.Errorf("entity.store: %w", err)
	}
	for _, kind := range c.Entity.Kinds {
		if err := store.CheckKind(kind); err != nil {
			return fmt.Errorf("entity.kinds: %w", err)
		} else if !node.HasService(kind) {
			return fmt.Errorf("entity.kinds has %q, but no service file has that name", kind)
		}
	}
	settings := entity.Settings{Place: place, Kinds: c.Entity.Kinds, MailboxLimit: c.MailboxLimit}
	if len(c.Cluster.Etcd) > 0 && !c.sharesEntities() {
		settings.Refusal = fmt.Errorf("the local file %s cannot be a cluster's entity store: an entity that moves to another node "+
			"would not find its saves there. Set entity.store to a redis://, mysql:// or mongodb:// URL that all nodes reach", place)
		// A cluster that uses no entities needs no store.
		if c.Entity.Store != "" || c.Entity.Kinds != nil {
			return settings.Refusal
		}
	}
	entity.Attach(node, settings)
	return nil
}

func (c *Config) spreadEntities(node *host.Node) {
	if c.sharesEntities() {
		entity.Join(node, cmp.Or(time.Duration(c.Cluster.Lease), cluster.DefaultLease), cmp.Or(time.Duration(c.Cluster.PeerTimeout), cluster.DefaultPeerTimeout))
	}
}

// useStore makes a file only if it may write: a mistyped path must not pass for an empty store.
func (c *Config) useStore(ctx context.Context, writes bool, use func(s store.Store) error) error {
	place, err := c.entityStore()
	if err != nil {
		return err
	}
	if _, err := os.Stat(string(place)); place.IsFile() && !writes && err != nil {
		return fmt.Errorf("there is no entity store: %w", err)
	}
	s, err := place.Open(ctx)
	if err != nil {
		return place.Explain(err)
	}
	return errors.Join(use(s), s.Close())
}

// ShowEntity returns what the config's store has of an entity, as Lua source.
func ShowEntity(ctx context.Context, config Config, kind, id string) (text string, err error) {
	key := store.Key{Kind: kind, ID: id}
	err = config.useStore(ctx, false, func(s store.Store) error {
		record, err := s.Load(ctx, key)
		if err == nil && record.Version == 0 {
			return fmt.Errorf("the store has no entity %v", key)
		} else if err == nil {
			text, err = entity.Show(record.Data)
		}
		if err != nil {
			return fmt.Errorf("cannot read entity %v: %w", key, err)
		}
		text = fmt.Sprintf("-- %v, version %d\n%s", key, record.Version, text)
		return nil
	})
	return text, err
}

// ExportEntities writes all records of the config's store, and returns their count.
func ExportEntities(ctx context.Context, config Config, to io.Writer) (count int, err error) {
	err = config.useStore(ctx, false, func(s store.Store) (err error) {
		count, err = store.Export(ctx, s, to)
		return err
	})
	return count, err
}

// ImportedEntities counts the records of an import. Same were in the store already.
type ImportedEntities struct{ Added, Replaced, Same int }

// ImportEntities adds what ExportEntities wrote to the config's store, and writes nothing unless that is whole.
// A record that the store has with other contents is an error once the rest are in, unless replace is set.
func ImportEntities(ctx context.Context, config Config, from io.ReadSeeker, replace bool) (ImportedEntities, error) {
	if err := store.ReadArchive(from, func(store.Record) error { return nil }); err != nil {
		return ImportedEntities{}, fmt.Errorf("nothing was imported: %w", err)
	}
	if _, err := from.Seek(0, io.SeekStart); err != nil {
		return ImportedEntities{}, err
	}
	var done store.Imported
	err := config.useStore(ctx, true, func(s store.Store) (err error) {
		if done, err = store.Import(ctx, from, s, replace); err == nil && done.Differing > 0 {
			err = fmt.Errorf("%d records were left out, since the store has them with other contents, such as %v; --replace overwrites those", done.Differing, done.Example)
		}
		return err
	})
	return ImportedEntities{done.Added, done.Replaced, done.Same}, err
}
