package stdlib

import (
	"bufio"
	"context"
	"errors"
	"io"
	"strings"
	"sync"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
)

type lockedWriter struct {
	lock   *sync.Mutex
	target io.Writer
}

func (w lockedWriter) Write(text []byte) (int, error) {
	if w.target == nil {
		return len(text), nil
	}
	w.lock.Lock()
	defer w.lock.Unlock()
	return w.target.Write(text)
}

// shared makes Stdout or Stderr safe for all services to write to.
func (o *Options) shared(target io.Writer) lockedWriter { return lockedWriter{&o.outputLock, target} }

// A sharedInput deals out standard input a line at a time, so that one service's
// buffer does not swallow what is typed for another. An interrupted wait loses nothing.
type sharedInput struct {
	turn chan struct{} // holding its one slot guards the fields below

	source  *bufio.Reader
	arrival chan struct{} // closes when the read under way is done; nil if there is none
	line    []byte
	err     error
}

func (s *sharedInput) init(source io.Reader) {
	if source == nil {
		source = strings.NewReader("")
	}
	s.turn, s.source = make(chan struct{}, 1), bufio.NewReader(source)
}

func (s *sharedInput) read(L *lua.LState, room []byte) (int, error) {
	var piece string
	var err error
	size := len(room)
	vm.Blocking(L, func(ctx context.Context) { piece, err = s.take(ctx, size) })
	return copy(room, piece), err
}

func (s *sharedInput) take(ctx context.Context, size int) (string, error) {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	if s.arrival == nil && len(s.line) == 0 {
		s.arrival = make(chan struct{})
		go s.fetch(s.arrival)
	}
	if s.arrival != nil {
		select {
		case <-s.arrival:
			s.arrival = nil
		case <-ctx.Done():
			return "", ctx.Err()
		}
	}
	if len(s.line) == 0 {
		return "", s.err
	}
	piece := string(s.line[:min(size, len(s.line))])
	s.line = s.line[len(piece):]
	return piece, nil
}

func (s *sharedInput) fetch(done chan struct{}) {
	if s.line, s.err = s.source.ReadSlice('\n'); errors.Is(s.err, bufio.ErrBufferFull) {
		s.err = nil
	}
	close(done)
}
