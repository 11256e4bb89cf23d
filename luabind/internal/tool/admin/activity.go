package admin

import (
	"context"
	"crypto/sha256"
	"fmt"
	"time"

	"luanet/luabind/internal/host"
)

const (
	// inspectLimit is for a service that is stuck outside Lua.
	inspectLimit  = 2 * time.Second
	maxTasksShown = 200
)

// An activity is what a service is doing and waiting for.
type activity struct {
	Answered bool `json:"answered"`
	// Running is the traceback of the running task, if there is one.
	Running string `json:"running"`
	Tasks   []task `json:"tasks"`
	Count   int    `json:"count"`
}

type task struct {
	Session   int32  `json:"session"`
	WaitsFor  string `json:"waitsFor"`
	Callee    string `json:"callee,omitempty"`
	Address   string `json:"address,omitempty"`
	Traceback string `json:"traceback"`
}

func inspect(ctx context.Context, target *host.Service, look func(s *host.Service, running string)) bool {
	ctx, cancel := context.WithTimeout(ctx, inspectLimit)
	defer cancel()
	return target.Look(ctx, func(s *host.Service) {
		running := ""
		if thread := s.Runtime().Current(); thread != nil {
			running = thread.Traceback(0)
		}
		look(s, running)
	})
}

func activityOf(ctx context.Context, target *host.Service) activity {
	found := activity{Tasks: []task{}}
	found.Answered = inspect(ctx, target, func(s *host.Service, running string) {
		waiting := s.Tasks()
		found.Running, found.Count = running, len(waiting)
		for _, info := range waiting[:min(len(waiting), maxTasksShown)] {
			shown := task{Session: info.Session, WaitsFor: info.WaitsFor, Traceback: info.Traceback()}
			if callee := s.Node().Core.Lookup(info.Callee); callee != nil {
				shown.Callee, shown.Address = callee.String(), info.Callee.String()
			} else if info.Callee != 0 {
				shown.Callee = info.Callee.String()
			}
			found.Tasks = append(found.Tasks, shown)
		}
	})
	return found
}

// digestOf identifies the text of a file as the node has it. It begins like the output of sha256sum.
func digestOf(node *host.Node, path string) string {
	if file := node.Code.Cached(path); file != nil {
		return fmt.Sprintf("%.6x", sha256.Sum256([]byte(file.Source)))
	}
	return ""
}
