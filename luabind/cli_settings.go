package luabind

import (
	"cmp"
	"errors"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"luanet/luabind/internal/host/packed"
)

// tokenVariable has no flag, since any user of a machine can read a command line.
const tokenVariable = "LUANET_ADMIN_TOKEN"

// settingFlags are the flags that stand for a settings file, or for a key in it.
type settingFlags struct {
	files   []string
	changes [][2]string // key and value
}

func defineSettings(flags *flag.FlagSet) *settingFlags {
	s := &settingFlags{}
	flags.Func("config", "read settings from `FILE`, in place of luanet.toml; of several, the later wins", func(path string) error {
		if path != "" {
			s.files = append(s.files, path)
		}
		return nil
	})
	flags.Func("set", "change one setting, `KEY=VALUE`, such as thread=8 or env.region=west", func(change string) error {
		key, value, found := strings.Cut(change, "=")
		if !found {
			return errors.New("write KEY=VALUE")
		}
		return s.change(strings.TrimSpace(key), value)
	})
	return s
}

func (s *settingFlags) define(flags *flag.FlagSet, name, usage string) {
	flags.Func(name, usage, s.setter(name))
}

func (s *settingFlags) setter(name string) func(value string) error {
	return func(value string) error { return s.change(strings.ReplaceAll(name, "-", "_"), value) }
}

func (s *settingFlags) change(key, value string) error {
	s.changes = append(s.changes, [2]string{key, value})
	return new(Config).Set(key, value)
}

// apply reads the files that flags have named, or else the folder's own if it has one, and then lets the flags win.
func (s *settingFlags) apply(config *Config, folder string) error {
	paths, usual := s.files, filepath.Join(folder, "luanet.toml")
	if _, err := packed.Stat(usual); paths == nil && !errors.Is(err, fs.ErrNotExist) {
		paths = []string{usual}
	}
	for _, path := range paths {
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
