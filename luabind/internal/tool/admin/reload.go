package admin

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strconv"

	"luanet/luabind/internal/tool/reload"
)

// reload takes a name, or all=true for every changed file.
func (s *Server) reload(r *http.Request) (any, error) {
	name, all, options := r.FormValue("name"), false, reload.Options{}
	for key, flag := range map[string]*bool{
		"all": &all, "dry_run": &options.DryRun, "try": &options.Try, "strict": &options.Strict, "modules": &options.Modules,
	} {
		var err error
		if *flag, err = strconv.ParseBool(cmp.Or(r.FormValue(key), "false")); err != nil {
			return nil, fmt.Errorf("%s must be true or false", key)
		}
	}
	if all == (name != "") {
		return nil, errors.New("give either the name of a service or module, or all=true")
	}
	report, err := reload.Of(s.node).Reload(r.Context(), s.node, 0, name, options)
	if err != nil {
		return nil, fmt.Errorf("the reload changed nothing: %w", err)
	} else if report.Missed > 0 {
		return nil, errors.New(report.Text)
	}
	return object{"text": report.Text, "services": report.Services}, nil
}

func (s *Server) status(*http.Request) (any, error) { return reload.Of(s.node).Status(s.node) }
