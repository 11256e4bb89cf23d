package luabind

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"runtime/debug"

	"luanet/luabind/internal/host/packed"
)

// The exit statuses that are not a program's own.
const (
	statusFailed = 1
	statusUsage  = 2
)

// version is set by the release script.
var version string

// A command is one way to call luanet.
type command struct {
	name, arguments, summary string
	// define declares the flags, and returns what to run with the other arguments.
	define func(flags *flag.FlagSet) func(args []string) (status int, err error)
}

var runCommand = command{
	arguments: "[flags] main.lua [args]", summary: "run a script, or the project of a skynet config file", define: defineRun,
}

var subcommands = []command{
	{"test", "[flags] [paths]", "run every *_test.lua below the paths", defineTest},
	{"check", "[paths]", "compile Lua files, and warn where they meet a difference from Lua 5.4", defineCheck},
	{"new", "NAME", "write a small project into a new folder", defineNew},
	{"pack", "-o FILE main.lua", "write one executable that holds luanet and the project", definePack},
	{"ps", "[flags] [SERVICE]", "list the services of a running node", definePS},
	{"eval", "[flags] SERVICE [CODE]", "run Lua code in a service of a running node; without code, prompt", defineEval},
	{"dap", "[flags]", "be the debugger of an editor, by the Debug Adapter Protocol on stdin and stdout", defineDAP},
	{"reload", "[flags] NAME|--all", "reload a service, a module or every changed file in running nodes", defineReload},
	{"status", "[flags]", "list the files that differ from what runs, and the edits that wait for a restart", defineStatus},
	{"entity", "get|export|import ...", "print a stored entity (get KIND ID), or move all through a file or a pipe", defineEntity},
	{"stop", "[flags]", "stop a running node in order, and wait for that", defineStop},
	{"drain", "[flags]", "let a running node's clients leave, and then stop it in order", defineDrain},
}

// A usageError is a mistake on the command line.
type usageError string

func (e usageError) Error() string { return string(e) }

// program is what Main was given. Its Script, if any, is the script or skynet config file that this executable runs.
var program Config

// Main is the luanet command, with config's Modules, Services and settings built in. Settings files and flags
// win over those. With a Script, the command line names none. Main takes over the process: it handles
// signals, tunes the collector, and exits.
func Main(config Config) {
	tuneCollector()
	entry, err := packed.Mount()
	if err != nil {
		fmt.Fprintln(os.Stderr, "luanet:", err)
		os.Exit(statusFailed)
	}
	program = config
	program.Script = cmp.Or(entry, config.Script)
	args, chosen := os.Args[1:], runCommand
	if len(args) > 0 && commandNamed(args[0]) != nil {
		args, chosen = args[1:], *commandNamed(args[0])
	}
	os.Exit(chosen.execute(args))
}

// programConfig returns the settings that every command begins with.
func programConfig() Config {
	config := program
	config.Script, config.Env, config.Cluster.Nodes = "", maps.Clone(program.Env), maps.Clone(program.Cluster.Nodes)
	return config
}

// projectFolder has the settings file and the entity store, for the commands that are given no script.
func projectFolder() string { return cmp.Or(program.Dir, filepath.Dir(program.Script)) }

func (c command) execute(args []string) int {
	flags := flag.NewFlagSet("luanet", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	run := c.define(flags)
	args, err := c.parse(flags, args)
	status := statusUsage
	if errors.Is(err, flag.ErrHelp) {
		c.printHelp(flags)
		return 0
	} else if err != nil {
		err = usageError(err.Error() + suggestFlag(flags, err))
	} else {
		status, err = run(args)
	}
	if _, misused := errors.AsType[usageError](err); misused {
		fmt.Fprintf(os.Stderr, "luanet: %v\nRun '%s --help' for usage.\n", err, c.title())
		return statusUsage
	} else if err != nil {
		fmt.Fprintln(os.Stderr, "luanet:", err)
		return max(status, statusFailed)
	}
	return status
}

// parse lets a subcommand's flags follow its arguments. What follows a script is the script's.
func (c command) parse(flags *flag.FlagSet, args []string) (rest []string, err error) {
	for {
		if err := flags.Parse(args); err != nil || c.name == "" || flags.NArg() == 0 {
			return append(rest, flags.Args()...), err
		}
		rest, args = append(rest, flags.Arg(0)), flags.Args()[1:]
	}
}

func describeVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return "luanet " + info.Main.Version
	}
	return "luanet " + version
}
