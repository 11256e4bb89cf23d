// Command luanet runs Lua services.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"strings"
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

func main() {
	tuneCollector()
	args, chosen := os.Args[1:], runCommand
	for _, sub := range subcommands {
		if len(os.Args) > 1 && os.Args[1] == sub.name {
			args, chosen = args[1:], sub
		}
	}
	os.Exit(chosen.execute(args))
}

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
		err = usageError(err.Error())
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

func (c command) title() string { return strings.TrimSpace("luanet " + c.name) }

func (c command) printHelp(flags *flag.FlagSet) {
	shown := []command{c}
	if c.name == "" {
		shown = append(shown, subcommands...)
	}
	fmt.Println("Usage:")
	for _, each := range shown {
		fmt.Printf("  %-36s %s\n", each.title()+" "+each.arguments, each.summary)
	}
	fmt.Println("\nFlags:")
	flags.VisitAll(func(f *flag.Flag) {
		value, usage := flag.UnquoteUsage(f)
		fmt.Printf("  %-22s %s\n", "--"+f.Name+" "+value, usage)
	})
	fmt.Printf("  %-22s %s\n", "--help", "show this text")
}

func describeVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return "luanet " + info.Main.Version
	}
	return "luanet " + version
}
