// Command bench runs the Lua workloads in this folder on luanet, and in turn on skynet if it is
// given one, and prints the median of each figure. Run it from the project's root:
//
//	go run ./test/bench [--skynet DIR] [--runs N] [WORKLOAD...]
package main

import (
	"cmp"
	"flag"
	"fmt"
	"log"
	"maps"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
)

const folder = "test/bench"

var (
	skynetDir = flag.String("skynet", "", "a built checkout of skynet to compare with")
	preload   = flag.String("preload", "", "a library for skynet's LD_PRELOAD, such as jemalloc")
	runs      = flag.Int("runs", 3, "runs of each workload")
	threads   = flag.Int("thread", runtime.NumCPU(), "workers on both hosts")
	flags     = flag.String("flags", "", "more flags for luanet")

	// portable workloads run on both hosts, and are the default.
	portable   = strings.Fields("game kernels logic world call pairs send ring wake spawn tasks fairness tables echo gated remote")
	figureLine = regexp.MustCompile(`(?m)^figure (\S+) (\S+)$`)
)

// figures has every reading of each name.
type figures map[string][]float64

func (f figures) median(name string) float64 {
	if len(f[name]) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(f[name]))[(len(f[name])-1)/2]
}

func (f figures) measure(workload string, cmd *exec.Cmd) error {
	cmd.Dir = folder
	began := time.Now()
	output, err := cmd.Output()
	if workload == "startup" {
		output = fmt.Appendf(output, "figure startup_ms %f\n", time.Since(began).Seconds()*1000)
	}
	found := figureLine.FindAllStringSubmatch(string(output), -1)
	if err != nil || found == nil {
		return fmt.Errorf("%s gave no figure on %s: %v\n%s", workload, filepath.Base(cmd.Path), err, output)
	}
	for _, match := range found {
		value, err := strconv.ParseFloat(match[2], 64)
		if err != nil {
			return err
		}
		f[match[1]] = append(f[match[1]], value)
	}
	return nil
}

// skynetCommand runs skynet at its fastest, with profiling off.
func skynetCommand(workload, scratch string) (*exec.Cmd, error) {
	root, err := filepath.Abs(*skynetDir)
	config := fmt.Sprintf(`root, thread, start = %q, %d, %q
		harbor, profile, logger = 0, false, %q
		lualoader, cpath, lua_cpath = root .. "/lualib/loader.lua", root .. "/cservice/?.so", root .. "/luaclib/?.so"
		luaservice, lua_path = "./?.lua;" .. root .. "/service/?.lua", "./?.lua;" .. root .. "/lualib/?.lua;" .. root .. "/lualib/?/init.lua"`,
		root, *threads, workload, os.DevNull)
	path := filepath.Join(scratch, "config")
	cmd := exec.Command(filepath.Join(root, "skynet"), path)
	cmd.Env = append(cmd.Environ(), "LD_PRELOAD="+*preload)
	return cmd, cmp.Or(err, os.WriteFile(path, []byte(config), 0o644))
}

// freshStore returns a settings file that gives a run an empty entity store, in place of the last run's.
func freshStore(scratch string) (string, error) {
	own := filepath.Join(scratch, "run")
	settings, text := filepath.Join(own, "luanet.toml"), fmt.Sprintf("stop_timeout = 300\nentity.store = %q\nenv.store = %[1]q\n", filepath.Join(own, "entities.db"))
	return settings, cmp.Or(os.RemoveAll(own), os.Mkdir(own, 0o755), os.WriteFile(settings, []byte(text), 0o644))
}

func compare(workloads []string, scratch string) error {
	binary := filepath.Join(scratch, "luanet")
	if output, err := exec.Command("go", "build", "-o", binary, "./cmd/luanet").CombinedOutput(); err != nil {
		return fmt.Errorf("building luanet: %w\n%s", err, output)
	}
	ours, theirs := figures{}, figures{}
	for _, workload := range workloads {
		for range *runs {
			settings, err := freshStore(scratch)
			if err != nil {
				return err
			}
			args := append([]string{"--config", settings}, strings.Fields(*flags)...)
			args = append(args, "--thread", strconv.Itoa(*threads), workload+".lua")
			if err := ours.measure(workload, exec.Command(binary, args...)); err != nil {
				return err
			}
			if *skynetDir == "" || !slices.Contains(portable, workload) {
				continue
			}
			cmd, err := skynetCommand(workload, scratch)
			if err = cmp.Or(err, theirs.measure(workload, cmd)); err != nil {
				return err
			}
		}
	}
	report(ours, theirs)
	return nil
}

// report gives a lead above 1 where luanet is better.
func report(ours, theirs figures) {
	fmt.Printf("%-34s %12s %12s %6s\n", "figure", "luanet", "skynet", "lead")
	kernels, product := 0, 1.0
	for _, name := range slices.Sorted(maps.Keys(ours)) {
		own, other := ours.median(name), theirs.median(name)
		if strings.HasPrefix(name, "lua_") && other > 0 {
			kernels, product = kernels+1, product*own/other
		}
		switch {
		case own == 0 || other == 0:
			fmt.Printf("%-34s %12.1f\n", name, own)
		case strings.HasSuffix(name, "_per_s"):
			fmt.Printf("%-34s %12.1f %12.1f %6.2f\n", name, own, other, own/other)
		default:
			fmt.Printf("%-34s %12.1f %12.1f %6.2f\n", name, own, other, other/own)
		}
	}
	if kernels > 0 {
		fmt.Printf("%-60s %6.2f\n", "lua_geometric_mean", math.Pow(product, 1/float64(kernels)))
	}
}

func main() {
	log.SetFlags(0)
	flag.Parse()
	workloads := flag.Args()
	if len(workloads) == 0 {
		workloads = portable
	}
	scratch, err := os.MkdirTemp("", "luanet-bench")
	if err == nil {
		err = cmp.Or(compare(workloads, scratch), os.RemoveAll(scratch))
	}
	if err != nil {
		log.Fatal(err)
	}
}
