package admin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"luanet/luabind/internal/host"
	"luanet/luabind/internal/module/socket"
	"luanet/luabind/internal/tool/eval"
	"luanet/luabind/internal/tool/reload"
)

// An api answers with JSON, or with an error as text.
type api func(r *http.Request) (any, error)

func (answer api) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	value, err := answer(r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusUnprocessableEntity)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(value) // the client may be gone
}

type object = map[string]any

func (s *Server) overview(*http.Request) (any, error) {
	type row struct {
		Figures
		rates
	}
	s.traffic.look()
	durations, edges := s.traffic.snapshot()
	workers, _, _ := s.node.Core.Load()
	points, byName := s.history.latest()
	groups := []row{}
	for _, f := range s.census.take(figuresOf) {
		groups = append(groups, row{f, byName[f.Name]})
	}
	return object{
		"uptime": s.node.Core.Uptime().Seconds(), "stopping": s.node.Stopping.Begun(), "debug": eval.Allowed(s.node),
		"groups": groups, "history": append([]point{}, points...), "workers": workers, "sockets": socket.Counts(s.node).Open,
		"durations": durations, "bucketsPerDoubling": bucketsPerDoubling, "edges": edges, "entities": s.entityKinds(),
	}, nil
}

func (s *Server) target(r *http.Request) (*host.Service, error) {
	return s.node.SelectOne(r.FormValue("address"))
}

// service describes a living service, or one that has ended lately.
func (s *Server) service(r *http.Request) (any, error) {
	target, err := s.target(r)
	if err != nil {
		kept := s.archive.of(s.node.Resolve(r.FormValue("address")))
		if kept.ended.IsZero() {
			return nil, err
		}
		return object{"figures": kept.last, "label": kept.label, "file": kept.file, "ended": kept.ended, "errors": kept.faults}, nil
	}
	path := target.Path()
	return object{
		"figures": figuresOf(target), "label": target.Label(), "args": target.Args(), "system": target.IsSystem(),
		"file": path, "reloads": reload.Of(s.node).Version(path), "digest": digestOf(s.node, path),
		"activity": activityOf(r.Context(), target), "errors": s.archive.of(target.Handle()).faults,
	}, nil
}

func (s *Server) interrupt(r *http.Request) (any, error) {
	target, err := s.target(r)
	if err != nil {
		return nil, err
	} else if !target.Interrupt() {
		return object{"text": "service " + target.String() + " was not running a handler"}, nil
	}
	return object{"text": "interrupted service " + target.String()}, nil
}

func (s *Server) kill(r *http.Request) (any, error) {
	target, err := s.target(r)
	if err != nil {
		return nil, err
	} else if target.Handle() == s.node.Resolve(".launcher") {
		return nil, errors.New("the launcher was not killed: without it the node could launch no service")
	}
	// One that is stuck outside Lua closes much later.
	s.archive.closed(target)
	s.node.Kill(target.Handle())
	return object{"text": "killed service " + target.String()}, nil
}

// stop answers once the services have stopped.
func (s *Server) stop(r *http.Request) (any, error) {
	s.node.Stopping.Stop(0)
	return s.stopOutcome(r)
}

// drain answers as stop does. wait is in seconds.
func (s *Server) drain(r *http.Request) (any, error) {
	wait, err := time.ParseDuration(r.FormValue("wait") + "s")
	if err != nil || wait < 0 {
		return nil, errors.New("wait must be a number of seconds")
	}
	s.node.Stopping.Drain(wait)
	return s.stopOutcome(r)
}

func (s *Server) stopOutcome(r *http.Request) (any, error) {
	if err := s.await(r.Context(), nil); err != nil {
		return nil, err
	}
	status, hooks := s.node.Stopping.Outcome()
	if status != 0 {
		return nil, fmt.Errorf("the node ended with status %d; its log says why\n%s", status, hooks)
	} else if hooks.Failed() {
		return nil, errors.New(hooks.String())
	}
	return object{"text": "the node has stopped"}, nil
}

// await returns when the time is up or the node has stopped, and an error if the client leaves first.
func (s *Server) await(ctx context.Context, timeUp <-chan time.Time) error {
	select {
	case <-timeUp:
	case <-s.stopped.Done():
	case <-ctx.Done():
		return ctx.Err()
	}
	return nil
}
