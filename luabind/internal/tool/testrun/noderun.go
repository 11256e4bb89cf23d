package testrun

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	lua "github.com/yuin/gopher-lua"

	"luanet/core"
	"luanet/luabind/internal/host"
	"luanet/luabind/internal/host/logging"
	"luanet/luabind/internal/module/cron"
)

const (
	testerService, mockService = "luanet_tester", "luanet_mock"
	// A failure shows this many of its last log lines, and its first problems.
	maxLogLines, maxProblems = 100, 10
	// windDown is how long a test that ran out of time has for its after_each.
	windDown = 2 * time.Second
)

// A nodeRun is one node that runs the tests of a file under one seed.
type nodeRun struct {
	options *Options
	path    string
	seed    uint64
	cover   *coverage
	first   int // tests before this index have run. Index 0 is the file's own chunk
	kept    map[int]*result

	node       *host.Node
	simulation *core.Simulation
	randoms    atomic.Uint64
	mocked     sync.Map
	dateSet    func(afresh bool)

	// mu guards the rest, and kept. The deadline fires on a goroutine of its own.
	mu        sync.Mutex
	tester    *host.Service
	onTrouble lua.LValue
	current   *result
	index     int
	began     time.Time
	deadline  *time.Timer
	unwatched bool
	complete  bool
}

// execute returns the index to go on from in a fresh node, or -1 if the file is done.
func (r *nodeRun) execute(ctx context.Context, out io.Writer) (next int, err error) {
	options := r.options.Host(filepath.Dir(r.path))
	r.simulation = core.NewSimulation(time.Now(), r.stuck)
	options.Core.Simulation, options.Stdout, options.Seed = r.simulation, out, r.nextRandomSeed
	options.Log, options.Env["logservice"] = logging.Options{Console: io.Discard}, "logger"
	options.Env["start"], options.Env["bootstrap"] = testerService, "snlua bootstrap"
	options.Modules["luanet.tester"] = r.openTester
	if r.node, err = r.options.NewNode(options); err != nil {
		return -1, err
	}
	r.dateSet = cron.Simulate(r.node)
	r.node.On.Log.Add(r.logged)
	r.node.On.Fault.Add(r.faulted)
	r.node.On.Launch.Add(r.substitute)
	if r.cover != nil {
		r.cover.attach(r.node)
	}
	defer context.AfterFunc(ctx, func() { r.node.Stopping.Abort(1, nil) })()
	r.begin(0, r.path, 0)
	// A simulation that has nothing to do yet must not count as stuck, and must see the boot as one step.
	starter, err := r.node.Core.Spawn("starter", core.HandlerFunc(r.boot))
	if err != nil {
		return -1, err
	}
	m := core.NewMessage(0, core.TypeSystem, 0, nil, 0)
	if err := r.node.Core.Send(starter.Handle(), &m); err != nil {
		return -1, err
	}
	return r.ended(r.node.Stopping.Wait()), nil
}

func (r *nodeRun) boot(*core.Worker, *core.Message) {
	if err := r.node.Boot(); err != nil {
		r.fail(err.Error())
		r.node.Stopping.Abort(1, nil)
	}
}

// ended settles the test during which the node ended, if there is one.
func (r *nodeRun) ended(status int, err error) (next int) {
	r.mu.Lock()
	current, index, complete := r.current, r.index, r.complete
	unexplained := current != nil && !current.failed()
	r.unwatched = false
	r.mu.Unlock()
	switch {
	case !unexplained || complete:
	case err != nil:
		r.fail(err.Error())
	case status != 0:
		r.fail(fmt.Sprintf("the node ended with status %d", status))
	case index > 0:
		r.fail("the test ended its own service or the node")
	}
	if complete {
		r.finish(false)
		return -1
	}
	if r.finish(true); index == 0 {
		return -1
	}
	return index + 1
}

func (r *nodeRun) begin(index int, name string, line int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	current := &result{name: name, line: line, seed: r.seed}
	r.current, r.index, r.began = current, index, time.Now()
	r.randoms.Store(0)
	if r.deadline != nil {
		r.deadline.Stop()
	}
	r.deadline = time.AfterFunc(r.options.Timeout, func() { r.timeOut(current) })
}

// finish keeps a result that failed, or that counts as a test.
func (r *nodeRun) finish(counts bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	current := r.current
	if current == nil {
		return
	}
	r.deadline.Stop()
	r.current, current.took = nil, time.Since(r.began)
	if earlier := r.kept[r.index]; (counts || current.failed()) && (earlier == nil || !earlier.failed()) {
		r.kept[r.index] = current
	}
}

func (r *nodeRun) update(change func(current *result)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.current != nil && !r.unwatched {
		change(r.current)
	}
}

func (r *nodeRun) fail(problem string) {
	r.update(func(current *result) {
		if len(current.problems) < maxProblems {
			current.problems = append(current.problems, problem)
		}
	})
}

func (r *nodeRun) faulted(s *host.Service, fault *host.Fault) {
	timedOut := false
	r.update(func(current *result) { timedOut = current.timedOut })
	if !fault.Answered && !timedOut {
		r.fail(fmt.Sprintf("error in service %s: %s", s, fault.Text))
	}
}

func (r *nodeRun) logged(entry logging.Entry) bool {
	if routine := entry.Level == slog.LevelInfo && strings.HasPrefix(entry.Text, "LAUNCH snlua "); !routine {
		r.update(func(current *result) {
			line := fmt.Sprintf("[%s %s] %s", entry.Source, entry.Service, entry.Line())
			current.log = append(current.log[max(len(current.log)-maxLogLines+1, 0):], line)
		})
	}
	return false
}

func (r *nodeRun) substitute(name string) string {
	if _, mocked := r.mocked.Load(name); mocked {
		return mockService
	}
	return name
}

func (r *nodeRun) nextRandomSeed() uint64 { return r.seed<<20 + r.randoms.Add(1) }
