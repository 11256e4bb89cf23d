package luabind

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"time"

	"luanet/luabind/internal/host"
	"luanet/luabind/internal/tool/testrun"
	"luanet/luabind/internal/tool/watch"
)

const defaultTestTimeout = 10 * time.Second

// TestOptions are the flags of luanet test; see docs/testing.md. The zero value runs every test once.
type TestOptions struct {
	Paths []string
	Run   string
	// Shuffle runs each test under that many seeds, from Seed up. Seed alone replays one.
	Shuffle int
	Seed    uint64
	Timeout time.Duration
	// JUnit and Cover name files to write.
	JUnit, Cover string
}

// TestTotals count tests.
type TestTotals struct{ Passed, Failed, Pending int }

// RunTests runs Lua test files, and reports on config's Stdout.
func RunTests(ctx context.Context, config Config, options TestOptions) (TestTotals, error) {
	seeds := []uint64{options.Seed}
	if options.Shuffle > 0 {
		seeds = make([]uint64, options.Shuffle)
		for i := range seeds {
			seeds[i] = max(options.Seed, 1) + uint64(i)
		}
	}
	if config.editor != nil {
		options.Timeout = cmp.Or(options.Timeout, math.MaxInt64) // a test may stand at a breakpoint
	}
	totals, err := testrun.Run(ctx, testrun.Options{
		Paths: options.Paths, Pattern: options.Run, Seeds: seeds, Timeout: cmp.Or(options.Timeout, defaultTestTimeout),
		JUnit: options.JUnit, Cover: options.Cover, Out: cmp.Or[io.Writer](config.Stdout, os.Stdout),
		NewNode: config.newHost,
		Host:    func(folder string) host.Options { return config.hostOptions(slices.Compact([]string{folder, "."})...) },
	})
	return TestTotals(totals), err
}

// WatchTests runs the tests, and again each time a Lua file is saved in the current
// folder or below the paths, until ctx ends. It returns the last run's totals.
func WatchTests(ctx context.Context, config Config, options TestOptions) (totals TestTotals, err error) {
	saved := make(chan struct{}, 1)
	watcher := watch.New(func([]string) {
		select {
		case saved <- struct{}{}:
		default:
		}
	})
	defer func() { _ = watcher.Close() }()
	for _, path := range append([]string{"."}, options.Paths...) {
		if info, statErr := os.Stat(path); statErr == nil && info.IsDir() {
			err = watcher.AddTree(path, ".lua")
		} else if err = statErr; err == nil {
			watcher.Add(path)
		}
		if err != nil {
			return totals, err
		}
	}
	for {
		latest, err := RunTests(ctx, config, options)
		if ctx.Err() != nil {
			return totals, nil
		} else if totals = latest; err != nil {
			_, _ = fmt.Fprintln(cmp.Or[io.Writer](config.Stderr, os.Stderr), "luanet:", err) // the next save may mend it
		}
		select {
		case <-saved:
		case <-ctx.Done():
			return totals, nil
		}
	}
}
