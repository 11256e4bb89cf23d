package store

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"
)

// An archive is lines of JSON: a head, the records, and their count, which shows that it is whole.
const archiveFormat = 1

type archiveLine struct {
	Format int `json:"luanet_entities,omitempty"`

	Kind string `json:"kind,omitempty"`
	ID   string `json:"id,omitempty"`
	// IDBytes is for an id that JSON cannot hold as text.
	IDBytes []byte `json:"id_base64,omitempty"`
	Version int64  `json:"version,omitempty"`
	Record  []byte `json:"record,omitempty"`

	Count *int `json:"count,omitempty"`
}

// Export writes all of a store as an archive, and returns the count of records.
func Export(ctx context.Context, from Store, to io.Writer) (count int, err error) {
	buffered := bufio.NewWriter(to)
	out := json.NewEncoder(buffered)
	if err := out.Encode(archiveLine{Format: archiveFormat}); err != nil {
		return 0, err
	}
	if err := from.Scan(ctx, func(r Record) error {
		line := archiveLine{Kind: r.Kind, ID: r.ID, Version: r.Version, Record: []byte(r.Data)}
		if count++; !utf8.ValidString(r.ID) {
			line.ID, line.IDBytes = "", []byte(r.ID)
		}
		return out.Encode(line)
	}); err != nil {
		return 0, err
	}
	if err := out.Encode(archiveLine{Count: &count}); err != nil {
		return 0, err
	}
	return count, buffered.Flush()
}

// ReadArchive visits each record. Only its end shows whether the archive was whole.
func ReadArchive(from io.Reader, visit func(Record) error) error {
	lines := bufio.NewScanner(from)
	lines.Buffer(nil, 2*MaxRecord)
	count, begun, ended := 0, false, false
	for number := 1; lines.Scan(); number++ {
		text := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\ufeff")))
		if len(text) == 0 {
			continue
		}
		var line archiveLine
		err := json.Unmarshal(text, &line)
		record := Record{Key{line.Kind, line.ID + string(line.IDBytes)}, line.Version, string(line.Record)}
		switch {
		case !begun && line.Format == 0:
			err = errors.New("this is not what luanet entity export writes")
		case !begun && line.Format != archiveFormat:
			err = fmt.Errorf("the file has format %d, which needs a later luanet", line.Format)
		case err != nil:
		case !begun:
			begun = true
		case ended:
			err = errors.New("the file goes on after its count")
		case line.Count != nil:
			if ended = true; *line.Count != count {
				err = fmt.Errorf("the file should have %d records, and has %d", *line.Count, count)
			}
		case record.Version <= 0 || len(record.Data) > MaxRecord:
			err = fmt.Errorf("a record needs a version above 0, and has %d MiB at most", MaxRecord>>20)
		default:
			if count, err = count+1, errors.Join(CheckKind(record.Kind), CheckID(len(record.ID))); err == nil {
				if err := visit(record); err != nil {
					return err
				}
			}
		}
		if err != nil {
			return fmt.Errorf("line %d: %w", number, err)
		}
	}
	if lines.Err() == nil && !ended {
		return errors.New("the file is cut short: it does not end with its count")
	}
	return lines.Err()
}

// Imported counts the records of an archive by what became of them.
type Imported struct {
	Added, Replaced, Same int
	// Differing were left as the store has them. Example is one of those.
	Differing int
	Example   Key
}

// Import adds an archive's records to a store. One that is there with other contents stays, unless replace is set.
func Import(ctx context.Context, from io.Reader, to Store, replace bool) (Imported, error) {
	im := importer{ctx: ctx, to: to, replace: replace, keys: map[Key]bool{}}
	err := ReadArchive(from, im.add)
	if err == nil {
		err = im.commit()
	}
	return im.Imported, err
}

type importer struct {
	Imported
	ctx     context.Context
	to      Store
	replace bool
	// These describe the batch.
	writes []Write
	keys   map[Key]bool
	size   int
}

func (im *importer) add(r Record) error {
	if len(im.writes) == batchWrites || im.size >= batchBytes || im.keys[r.Key] {
		if err := im.commit(); err != nil {
			return err
		}
	}
	im.writes, im.keys[r.Key], im.size = append(im.writes, Write{Record: r}), true, im.size+len(r.Data)
	return nil
}

func (im *importer) commit() error {
	writes := im.writes
	im.writes, im.keys, im.size = nil, map[Key]bool{}, 0
	for len(writes) > 0 {
		var again []Write
		for i, err := range im.to.Save(im.ctx, writes) {
			switch w := writes[i]; {
			case err == nil && w.Replaces == 0:
				im.Added++
			case err == nil:
				im.Replaced++
			case !errors.Is(err, ErrConflict):
				return err
			default:
				stored, err := im.to.Load(im.ctx, w.Key)
				if err != nil {
					return err
				}
				again = im.reconcile(w, stored, again)
			}
		}
		writes = again
	}
	return nil
}

func (im *importer) reconcile(w Write, stored Record, again []Write) []Write {
	switch {
	case stored.Data == w.Data:
		im.Same++
	case im.replace && w.Replaces == 0:
		// The version rises, so that an entity that is running cannot save over it.
		w.Replaces, w.Version = stored.Version, max(w.Version, stored.Version+1)
		return append(again, w)
	default:
		im.Differing, im.Example = im.Differing+1, w.Key
	}
	return again
}
