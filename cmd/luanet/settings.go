package main

import (
	"cmp"
	"errors"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"luanet/luabind"
)

// tokenVariable has no flag, since any user of a machine can read a command line.
const tokenVariable = "LUANET_ADMIN_TOKEN"

// settingFlags are the flags that stand for a settings file, or for a key in it.
type settingFlags struct {
	file    string
	changes [][2]string // key and value
}

func defineSettings(flags *flag.FlagSet) *settingFlags {
	s := &settingFlags{}
	flags.StringVar(&s.file, "config", "", "read settings from `FILE`, in place of luanet.toml")
	return s
}

func (s *settingFlags) define(flags *flag.FlagSet, name, usage string) {
	flags.Func(name, usage, s.setter(name))
}

func (s *settingFlags) setter(name string) func(value string) error {
	key := strings.ReplaceAll(name, "-", "_")
	return func(value string) error {
		s.changes = append(s.changes, [2]string{key, value})
		return new(luabind.Config).Set(key, value)
	}
}

// apply reads the settings file, which need not exist unless a flag named it, and then lets the flags win.
func (s *settingFlags) apply(config *luabind.Config, folder string) error {
	path := s.file
	if path == "" {
		path = filepath.Join(folder, "luanet.toml")
	}
	if _, err := os.Stat(path); s.file != "" || !errors.Is(err, fs.ErrNotExist) {
		if err := config.ReadTOML(path); err != nil {
			return err
		}
	}
	config.AdminToken = cmp.Or(os.Getenv(tokenVariable), config.AdminToken)
	for _, change := range s.changes {
		if err := config.Set(change[0], change[1]); err != nil {
			return err
		}
	}
	return nil
}
