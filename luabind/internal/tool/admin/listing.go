package admin

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"luanet/core"
	"luanet/luabind/internal/host"
)

// defaultListed keeps an answer small for a name with thousands of services.
const defaultListed = "200"

type listed struct {
	Figures
	Label string `json:"label"`
}

func by[T cmp.Ordered](figure func(listed) T) func(a, b listed) int {
	return func(a, b listed) int { return cmp.Compare(figure(a), figure(b)) }
}

// orders put the least first.
var orders = map[string]func(a, b listed) int{
	"": func(a, b listed) int {
		return cmp.Or(cmp.Compare(a.Running, b.Running), cmp.Compare(a.Queued, b.Queued), cmp.Compare(a.Busy, b.Busy))
	},
	"address": by(func(l listed) string { return l.Address }), "label": by(func(l listed) string { return l.Label }),
	"messages": by(func(l listed) uint64 { return l.Messages }), "busy": by(func(l listed) float64 { return l.Busy }),
	"running": by(func(l listed) float64 { return l.Running }), "queued": by(func(l listed) int { return l.Queued }),
	"tasks": by(func(l listed) int64 { return l.Tasks }), "memory": by(func(l listed) int64 { return l.Memory }),
	"errors": by(func(l listed) int64 { return l.Errors }),
}

// search takes a selector, and if that finds nothing, any part of a label.
func (s *Server) search(text string) []*host.Service {
	if found := s.node.Select(text); len(found) > 0 {
		return found
	}
	text = strings.ToLower(strings.TrimSpace(text))
	return slices.DeleteFunc(s.node.LuaServices(), func(one *host.Service) bool { return !strings.Contains(strings.ToLower(one.Label()), text) })
}

// services lists one page of those with a name or those that a search finds, or else every service.
func (s *Server) services(r *http.Request) (any, error) {
	name, order := r.FormValue("name"), orders[r.FormValue("sort")]
	offset, offsetErr := strconv.ParseUint(cmp.Or(r.FormValue("offset"), "0"), 10, 31)
	limit, limitErr := strconv.ParseUint(cmp.Or(r.FormValue("limit"), defaultListed), 10, 31)
	if offsetErr != nil || limitErr != nil {
		return nil, errors.New("offset and limit must be whole numbers")
	} else if order == nil {
		return nil, fmt.Errorf("cannot sort by %q", r.FormValue("sort"))
	}
	members, ended := s.census.members(name)
	if name == "" {
		members = s.search(r.FormValue("search"))
	}
	list, found := make([]listed, len(members)), map[core.Handle]bool{}
	raised := ended.Errors
	for i, member := range members {
		list[i], found[member.Handle()] = listed{figuresOf(member), member.Label()}, true
		raised += list[i].Errors
	}
	if name != "" || r.Form.Has("search") {
		sign := -1
		if r.FormValue("ascending") == "true" {
			sign = 1
		}
		slices.SortFunc(list, func(a, b listed) int { return cmp.Or(sign*order(a, b), cmp.Compare(a.Address, b.Address)) })
		list = list[min(int(offset), len(list)):min(int(offset+limit), len(list))]
	}
	faults := s.archive.recent(func(h core.Handle, own string) bool { return found[h] || own == name })
	return object{"services": list, "count": len(members), "errors": faults, "raised": raised}, nil
}
