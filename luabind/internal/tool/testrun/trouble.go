package testrun

import (
	"context"
	"fmt"
	"strings"
	"time"

	"luanet/luabind/internal/host"
)

// What happens to a test that cannot go on, or goes on for too long.

const (
	maxWaitsShown = 30
	inspectLimit  = 500 * time.Millisecond
)

// stuck is called between two messages, while no service runs.
func (r *nodeRun) stuck() {
	r.mu.Lock()
	tester := r.tester
	r.mu.Unlock()
	if tester == nil || r.node.Stopping.Begun() {
		return
	}
	var waits []string
	for _, s := range r.node.LuaServices() {
		waits = append(waits, r.describeTasks(s)...)
	}
	r.fail("stuck: nothing can run, and no timer is set" + listWaits(waits))
	r.endStep()
}

func listWaits(waits []string) string {
	if extra := len(waits) - maxWaitsShown; extra > 0 {
		waits = append(waits[:maxWaitsShown], fmt.Sprintf("and %d more", extra))
	}
	return strings.Join(append([]string{""}, waits...), "\n  ")
}

// describeTasks leaves out those that stand in luanet's own code.
func (r *nodeRun) describeTasks(s *host.Service) (lines []string) {
	who := "service " + s.String()
	if s.Name() == testerService {
		who = "the test"
	}
	if thread := s.Runtime().Current(); thread != nil && host.Where(thread) != "" {
		lines = append(lines, fmt.Sprintf("%s is running at %s", who, host.Where(thread)))
	}
	for _, task := range s.Tasks() {
		where, what := host.Where(task.Thread), "a "+task.WaitsFor
		if callee := r.node.Core.Lookup(task.Callee); callee != nil {
			what += " from " + callee.String()
		} else if task.WaitsFor == "input" {
			what = "input"
		}
		if where != "" {
			lines = append(lines, fmt.Sprintf("%s waits for %s at %s", who, what, where))
		}
	}
	return lines
}

// endStep makes the runner give up what it is waiting for.
func (r *nodeRun) endStep() {
	r.mu.Lock()
	tester, onTrouble := r.tester, r.onTrouble
	r.mu.Unlock()
	if tester == nil || !tester.Post(func(s *host.Service) { s.Fork(onTrouble) }) {
		r.node.Stopping.Abort(0, nil)
	}
}

func (r *nodeRun) isCurrent(test *result) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.current == test
}

func (r *nodeRun) timeOut(test *result) {
	ctx, cancel := context.WithTimeout(context.Background(), inspectLimit)
	defer cancel()
	var waits []string
	services := r.node.LuaServices()
	for _, s := range services {
		s.Inspect(ctx, func(s *host.Service) { waits = append(waits, r.describeTasks(s)...) })
	}
	r.mu.Lock()
	if r.current != test {
		r.mu.Unlock()
		return
	}
	test.timedOut = true
	test.problems = append(test.problems, fmt.Sprintf("timeout: still running after %s%s", r.options.Timeout, listWaits(waits)))
	r.deadline = time.AfterFunc(windDown, func() {
		if r.isCurrent(test) {
			r.node.Stopping.Abort(0, nil)
		}
	})
	r.mu.Unlock()
	r.endStep()
	for _, s := range services {
		if !s.IsSystem() && r.isCurrent(test) && s.Stats().Elapsed > inspectLimit/10 {
			s.Interrupt()
		}
	}
}
