package admin

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/google/pprof/profile"

	"luanet/luabind/internal/tool/profiler"
)

const (
	defaultProfileSeconds, maxProfileSeconds = "10", 600
	hotLinesShown                            = 15
)

func (s *Server) record(r *http.Request) (*profile.Profile, error) {
	seconds, err := strconv.ParseFloat(cmp.Or(r.FormValue("seconds"), defaultProfileSeconds), 64)
	if inRange := seconds > 0 && seconds <= maxProfileSeconds; err != nil || !inRange {
		return nil, fmt.Errorf("seconds must be above 0, and at most %d", maxProfileSeconds)
	}
	recording := profiler.Start(s.node)
	err = s.await(r.Context(), time.After(time.Duration(seconds*float64(time.Second))))
	recording.Stop()
	return recording.Profile(), err
}

func (s *Server) servePprof(w http.ResponseWriter, r *http.Request) {
	recorded, err := s.record(r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusUnprocessableEntity)
		return
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Disposition", `attachment; filename="lua.pprof"`)
	_ = recorded.Write(w) // the client may be gone
}

// A flame is a line, with the time spent in it and below it.
type flame struct {
	Name     string   `json:"name"`
	Place    string   `json:"place"`
	Service  string   `json:"service,omitempty"`
	Samples  int64    `json:"samples"`
	Children []*flame `json:"children,omitempty"`
	byPlace  map[[3]string]*flame
}

func (f *flame) child(location *profile.Location, service string) *flame {
	line, place := location.Line[0], ""
	if line.Function.Filename != "" {
		place = fmt.Sprintf("%s:%d", line.Function.Filename, line.Line)
	}
	key := [3]string{line.Function.Name, place, service}
	if f.byPlace == nil {
		f.byPlace = map[[3]string]*flame{}
	}
	if f.byPlace[key] == nil {
		f.byPlace[key] = &flame{Name: line.Function.Name, Place: place, Service: service}
		f.Children = append(f.Children, f.byPlace[key])
	}
	return f.byPlace[key]
}

func (s *Server) flame(r *http.Request) (any, error) {
	recorded, err := s.record(r)
	if err != nil {
		return nil, err
	}
	root, lines := &flame{Name: "all services"}, &flame{Children: []*flame{}}
	for _, sample := range recorded.Sample {
		at := root
		at.Samples += sample.Value[0]
		for _, location := range slices.Backward(sample.Location) {
			at = at.child(location, "")
			at.Samples += sample.Value[0]
		}
		// Time in a Go function belongs to the line that called it.
		if inLua := slices.IndexFunc(sample.Location, func(l *profile.Location) bool { return l.Line[0].Line > 0 }); inLua >= 0 {
			lines.child(sample.Location[inLua], sample.Label["service"][0]).Samples += sample.Value[0]
		}
	}
	slices.SortFunc(lines.Children, func(a, b *flame) int { return cmp.Compare(b.Samples, a.Samples) })
	return object{"root": root, "lines": lines.Children[:min(len(lines.Children), hotLinesShown)]}, nil
}
