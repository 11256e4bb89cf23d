package admin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"luanet/luabind/internal/host"
	"luanet/luabind/internal/module/socket"
	"luanet/luabind/internal/tool/reload"
)

// defaultListed keeps the page quick for a name with thousands of services.
const defaultListed = 200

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
	s.traffic.look()
	durations, edges := s.traffic.snapshot()
	workers, _, _ := s.node.Core.Load()
	return object{
		"uptime": s.node.Core.Uptime().Seconds(), "groups": s.census.take(), "workers": workers, "sockets": socket.Counts(s.node).Open,
		"durations": durations, "bucketsPerDoubling": bucketsPerDoubling, "edges": edges,
	}, nil
}

// services lists the busiest of one name, or without a name every service.
func (s *Server) services(r *http.Request) (any, error) {
	name, members := r.FormValue("name"), s.node.LuaServices()
	if name != "" {
		members = s.census.members(name)
	}
	list := make([]Figures, len(members))
	for i, member := range members {
		list[i] = figuresOf(member)
	}
	if name != "" {
		slices.SortFunc(list, func(a, b Figures) int {
			return cmp.Or(cmp.Compare(b.Running, a.Running), cmp.Compare(b.Queued, a.Queued), cmp.Compare(b.Busy, a.Busy))
		})
		list = list[:min(len(list), defaultListed)]
	}
	return object{"services": list, "count": len(members), "errors": s.faults.recent(name, "")}, nil
}

func (s *Server) target(r *http.Request) (*host.Service, error) {
	address := r.FormValue("address")
	if found := s.node.LuaService(s.node.Resolve(address)); found != nil {
		return found, nil
	}
	return nil, fmt.Errorf("there is no service %q", address)
}

func (s *Server) service(r *http.Request) (any, error) {
	target, err := s.target(r)
	if err != nil {
		return nil, err
	}
	figures, path := figuresOf(target), target.Path()
	return object{
		"figures": figures, "args": target.Args(), "file": path, "reloads": reload.Of(s.node).Version(path), "digest": digestOf(s.node, path),
		"activity": activityOf(r.Context(), target), "errors": s.faults.recent(target.Name(), figures.Address),
	}, nil
}

func (s *Server) reload(r *http.Request) (any, error) {
	dry, err := strconv.ParseBool(cmp.Or(r.FormValue("dry_run"), "false"))
	if err != nil {
		return nil, errors.New("dry_run must be true or false")
	}
	report, err := reload.Of(s.node).Reload(r.Context(), s.node, 0, r.FormValue("name"), dry)
	if err != nil {
		return nil, fmt.Errorf("the reload changed nothing: %w", err)
	} else if report.Missed > 0 {
		return nil, errors.New(report.Text)
	}
	return object{"text": report.Text, "services": report.Services}, nil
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
	}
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
