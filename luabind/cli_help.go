package luabind

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"luanet/luabind/internal/host/packed"
)

// The help command lists itself, so it cannot stand in the table's declaration.
func init() {
	subcommands = append(subcommands, command{"help", "[COMMAND]", "show this text, or the flags of one command", defineHelp})
}

func commandNamed(name string) *command {
	if i := slices.IndexFunc(subcommands, func(c command) bool { return c.name == name }); i >= 0 {
		return &subcommands[i]
	}
	return nil
}

func defineHelp(*flag.FlagSet) func([]string) (int, error) {
	return func(args []string) (int, error) {
		subject := &runCommand
		if len(args) > 1 {
			return 0, usageError("name one command")
		} else if len(args) == 1 && args[0] != "run" {
			subject = commandNamed(args[0])
		}
		if subject == nil {
			return 0, usageError(fmt.Sprintf("there is no command %q%s", args[0], didYouMean(likelyCommand(args[0]))))
		}
		return subject.execute([]string{"--help"}), nil
	}
}

func likelyCommand(word string) string {
	names := []string{"--version"}
	for _, sub := range subcommands {
		names = append(names, sub.name)
	}
	// Any word of two letters is near to ps.
	return likelyMeant(word, slices.DeleteFunc(names, func(name string) bool { return len(name) <= 2 && !strings.ContainsAny(word, name) }))
}

func didYouMean(likely string) string {
	if likely == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", likely)
}

// mistypedCommand returns an error for a first word that is no file, and seems to be meant for a command.
func mistypedCommand(word string) error {
	if _, err := packed.Stat(word); err == nil || word == "" || strings.ContainsAny(word, `./\`) {
		return nil
	}
	switch likely := likelyCommand(word); {
	case program.Script == "" && word == "run":
		return usageError("running a script takes no command: write " + executableName() + " main.lua")
	case program.Script == "" && likely != "":
		return usageError(fmt.Sprintf("there is no command or file %q%s", word, didYouMean(likely)))
	case program.Script == "":
		return fmt.Errorf("there is no command or file %q; '%s help' lists the commands", word, executableName())
	case len(likely) > 2 && strings.EqualFold(likely[:1], word[:1]): // anything less alike is the script's
		return usageError(fmt.Sprintf("there is no command %q%s To pass it to the script, put -- before it.", word, didYouMean(likely)))
	}
	return nil
}

func suggestFlag(flags *flag.FlagSet, err error) string {
	name, unknown := strings.CutPrefix(err.Error(), "flag provided but not defined: -")
	known := []string{"help"}
	flags.VisitAll(func(f *flag.Flag) { known = append(known, f.Name) })
	if likely := likelyMeant(name, known); unknown && len(likely) > 1 {
		return didYouMean("--" + likely)
	}
	return ""
}

func executableName() string { return filepath.Base(os.Args[0]) }

func (c command) title() string { return strings.TrimSpace(executableName() + " " + c.name) }

func (c command) printHelp(flags *flag.FlagSet) {
	shown := []command{c}
	if c.name == "" {
		if program.Script != "" {
			shown[0].arguments, shown[0].summary = "[flags] [args]", "run "+program.Script
		}
		shown = append(shown, subcommands...)
	}
	fmt.Println("Usage:")
	width := 0
	for _, each := range shown {
		width = max(width, len(each.title()+" "+each.arguments))
	}
	for _, each := range shown {
		fmt.Printf("  %-*s  %s\n", width, each.title()+" "+each.arguments, each.summary)
	}
	fmt.Println("\nFlags:")
	flags.VisitAll(func(f *flag.Flag) {
		value, usage := flag.UnquoteUsage(f)
		fmt.Printf("  %-22s %s\n", "--"[:min(len(f.Name), 2)]+f.Name+" "+value, usage)
	})
	fmt.Printf("  %-22s %s\n", "--help", "show this text")
}
