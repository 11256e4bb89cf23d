// Package testrun is luanet test. It runs each test file in a simulated node,
// once for each seed. lualib/luanet/test.lua is the part that runs inside.
package testrun

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"luanet/luabind/internal/host"
)

const fileSuffix = "_test.lua"

// Options say which tests to run, and how.
type Options struct {
	Paths []string
	// Pattern selects tests by name, as plain text or as a Lua pattern.
	Pattern string
	// Seeds has one schedule for each run of a file. Zero is the order in which services woke.
	Seeds   []uint64
	Timeout time.Duration
	// JUnit and Cover name files to write, unless they are empty.
	JUnit, Cover string
	Out          io.Writer
	// Host returns the options of a node for a test file in that folder.
	Host func(folder string) host.Options
	// NewNode makes a node with the modules and tools that every node has.
	NewNode func(host.Options) (*host.Node, error)
}

// Totals count tests, each once however many seeds it ran under.
type Totals struct{ Passed, Failed, Pending int }

// A result is how one test went.
type result struct {
	name              string
	line              int
	pending, timedOut bool
	problems, log     []string
	seed              uint64
	took              time.Duration
}

func (r *result) failed() bool { return len(r.problems) > 0 }

type fileResults struct {
	path    string
	results []*result
}

// Run runs the tests and reports on them. It ends early if ctx does.
func Run(ctx context.Context, options Options) (totals Totals, err error) {
	paths, err := FindFiles(options.Paths, fileSuffix)
	if err != nil {
		return totals, err
	}
	var cover *coverage
	if options.Cover != "" {
		cover = newCoverage()
	}
	out := &lineWriter{out: options.Out}
	var all []fileResults
	for _, path := range paths {
		results, err := runFile(ctx, &options, path, out, cover)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return totals, err
		}
		all = append(all, fileResults{path, results})
		out.reportFile(path, results, &totals)
	}
	if options.JUnit != "" {
		err = writeJUnit(options.JUnit, all)
	}
	if cover != nil && err == nil {
		err = cmp.Or(cover.addUnloaded(options.Paths, out), cover.write(options.Cover, out))
	}
	out.line("%d passed, %d failed", totals.Passed, totals.Failed)
	return totals, err
}

// runFile keeps each test's first failure.
func runFile(ctx context.Context, options *Options, path string, out io.Writer, cover *coverage) ([]*result, error) {
	kept := map[int]*result{}
	for _, seed := range options.Seeds {
		// A test that takes its node down is followed by a fresh one.
		for next := 0; next >= 0 && ctx.Err() == nil; {
			run := &nodeRun{options: options, path: path, seed: seed, cover: cover, first: next, kept: kept}
			var err error
			if next, err = run.execute(ctx, out); err != nil {
				return nil, err
			}
		}
		if loading := kept[0]; loading != nil && loading.failed() {
			break
		}
	}
	var results []*result
	for _, index := range slices.Sorted(maps.Keys(kept)) {
		results = append(results, kept[index])
	}
	return results, nil
}

// FindFiles returns the files among paths, and those below them whose names end in
// suffix. It leaves out folders whose names begin with a dot.
func FindFiles(paths []string, suffix string) ([]string, error) {
	if len(paths) == 0 {
		paths = []string{"."}
	}
	var found []string
	for _, root := range paths {
		info, err := os.Stat(root)
		if err != nil {
			return nil, err
		}
		if !info.IsDir() {
			found = append(found, filepath.Clean(root))
			continue
		}
		err = fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return fmt.Errorf("%s: %w", root, err)
			case path != "." && strings.HasPrefix(entry.Name(), ".") && entry.IsDir():
				return fs.SkipDir
			case !entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") && strings.HasSuffix(strings.ToLower(path), suffix):
				found = append(found, filepath.Join(root, path))
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	slices.Sort(found)
	return slices.Compact(found), nil
}
