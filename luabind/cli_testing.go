package luabind

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// maxShuffle is over an hour's work for the smallest test.
const maxShuffle = 1_000_000

func defineTest(flags *flag.FlagSet) func([]string) (int, error) {
	var options TestOptions
	settings := defineSettings(flags)
	settings.define(flags, "log-level", "keep a test's log from `LEVEL` up: debug, info, warn or error")
	flags.StringVar(&options.Run, "run", "", "run only the tests whose names hold `PATTERN`, as text or as a Lua pattern")
	flags.IntVar(&options.Shuffle, "shuffle", 0, "run each test under `N` seeded schedules")
	flags.Uint64Var(&options.Seed, "seed", 0, "replay the schedule with seed `S`")
	flags.StringVar(&options.JUnit, "junit", "", "write the results to `FILE` as JUnit XML")
	flags.StringVar(&options.Cover, "cover", "", "write line coverage to `FILE` as LCOV")
	flags.Func("timeout", "fail a test after that many real `SECONDS` (default 10)", func(text string) error {
		var timeout Duration
		err := timeout.UnmarshalText([]byte(text))
		if options.Timeout = time.Duration(timeout); err == nil && timeout == 0 {
			return errors.New("it must be above 0")
		}
		return err
	})
	watch := flags.Bool("watch", false, "run again whenever a Lua file is saved")
	return func(paths []string) (int, error) {
		if options.Shuffle < 0 || options.Shuffle > maxShuffle {
			return 0, usageError(fmt.Sprintf("--shuffle takes a number from 0 to %d", maxShuffle))
		}
		config := programConfig()
		if err := settings.apply(&config, "."); err != nil {
			return statusUsage, err
		} else if err := config.AwaitEditor(); err != nil {
			return statusFailed, err
		}
		ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		run := RunTests
		if options.Paths = paths; *watch {
			run = WatchTests
		}
		totals, err := run(ctx, config, options)
		if err == nil && totals == (TestTotals{}) {
			err = errors.New("no test found: test files end in _test.lua")
		}
		if err != nil {
			return statusUsage, err
		}
		return min(totals.Failed, statusFailed), nil
	}
}
