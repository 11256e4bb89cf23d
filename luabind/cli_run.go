package luabind

import (
	"cmp"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
)

func defineRun(flags *flag.FlagSet) func([]string) (int, error) {
	settings := defineSettings(flags)
	settings.define(flags, "thread", "run `N` workers (default: the CPUs, at least 4)")
	settings.define(flags, "log-level", "log from `LEVEL` up: debug, info, warn or error")
	settings.define(flags, "log-format", "write the log as `FORMAT`: text or json")
	flags.BoolFunc("log-time", "put the time before each line of a text log on the console", settings.setter("log-time"))
	settings.define(flags, "admin", "serve the dashboard and metrics at `HOST:PORT`")
	flags.BoolFunc("debug", "allow luanet eval and debuggers through the admin port", settings.setter("debug"))
	profile := flags.String("profile", "", "write a pprof profile of the Lua code to `FILE`")
	watch := flags.Bool("watch", false, "reload each file when it is saved")
	showVersion := flags.Bool("version", false, "print the version")
	flags.BoolVar(showVersion, "v", false, "the same, as for lua")
	var prelude []string
	flags.Func("e", "run the Lua `CODE` before the script, or without one, as for lua", func(code string) error {
		prelude = append(prelude, code)
		return nil
	})
	return func(args []string) (int, error) {
		if *showVersion {
			fmt.Println(describeVersion())
			return 0, nil
		}
		// Only a first word can be meant for a command, and -- before it says that it is not.
		if len(args) > 0 && len(args) == len(os.Args)-1 {
			if err := mistypedCommand(args[0]); err != nil {
				return 0, err
			}
		}
		if program.Script != "" && (len(args) == 0 || filepath.Clean(args[0]) != filepath.Clean(program.Script)) {
			args = append([]string{program.Script}, args...)
		} else if len(args) == 0 && prelude != nil {
			args = []string{os.DevNull}
		} else if len(args) == 0 {
			return 0, usageError("name a script or a skynet config file")
		}
		config, err := readProject(args[0], args[1:], prelude != nil)
		folder := filepath.Dir(args[0])
		if config.prelude = prelude; args[0] == os.DevNull {
			folder, config.Dir = ".", "."
		}
		if err == nil {
			err = settings.apply(&config, folder)
		}
		if err == nil {
			err = config.AwaitEditor()
		}
		if err != nil {
			return statusFailed, err
		}
		config.Watch, config.Profile = config.Watch || *watch, cmp.Or(*profile, config.Profile)
		return runNode(config)
	}
}

func readProject(path string, args []string, isScript bool) (config Config, err error) {
	config = programConfig()
	config.Stdin = cmp.Or[io.Reader](config.Stdin, os.Stdin)
	isConfig, err := IsSkynetConfig(path)
	if err != nil {
		return config, err
	}
	if isConfig && !isScript {
		err = config.ReadSkynet(path)
	} else {
		config.Script, config.Args = path, slices.Concat(config.Args, args)
	}
	return config, err
}

func runNode(config Config) (int, error) {
	signals := catchSignals()
	node, err := Start(config)
	if err != nil {
		return statusFailed, err
	}
	go obeySignals(node, signals)
	go returnMemoryAtEbb(node)
	informSystemd(node)
	status, err := node.Wait()
	if config.Logger == "" && config.Script != "" {
		err = nil // the log has put it on stderr
	}
	return status, err
}
