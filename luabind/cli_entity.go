package luabind

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

func defineEntity(flags *flag.FlagSet) func([]string) (int, error) {
	settings := defineSettings(flags)
	place := flags.String("store", "", "use the SQLite file or the server at `PLACE`, in place of the setting entity.store")
	replace := flags.Bool("replace", false, "let import overwrite records that differ")
	return func(args []string) (int, error) {
		config := programConfig()
		config.Dir, config.onlyKeys = projectFolder(), []string{"store"}
		if *place != "" {
			config.onlyKeys = []string{}
		}
		if err := settings.apply(&config, config.Dir); err != nil {
			return statusFailed, err
		}
		if config.Entity.Store = cmp.Or(*place, config.Entity.Store); settings.files != nil {
			config.Dir = filepath.Dir(settings.files[0])
		}
		ctx, file := context.Background(), ""
		if len(args) == 2 && args[1] != "-" {
			file = args[1]
		}
		switch {
		case len(args) == 3 && args[0] == "get":
			text, err := ShowEntity(ctx, config, args[1], args[2])
			if err == nil {
				fmt.Println(text)
			}
			return 0, err
		case len(args) == 0 || len(args) > 2:
		case args[0] == "export":
			return 0, exportEntities(ctx, config, file)
		case args[0] == "import":
			return 0, importEntities(ctx, config, file, *replace)
		}
		return 0, usageError("write entity get KIND ID, entity export [FILE] or entity import [FILE]")
	}
}

// exportEntities overwrites no file, which might be the store or the only backup.
func exportEntities(ctx context.Context, config Config, path string) (err error) {
	to := os.Stdout
	if path != "" {
		if to, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600); err != nil {
			return err
		}
	}
	count, err := ExportEntities(ctx, config, to)
	if path != "" {
		if err = errors.Join(err, to.Sync(), to.Close()); err != nil {
			_ = os.Remove(path) // import would refuse it anyway
		}
	}
	if err == nil {
		fmt.Fprintf(os.Stderr, "exported %d entities\n", count)
	}
	return err
}

func importEntities(ctx context.Context, config Config, path string, replace bool) error {
	if path == "" {
		// The input is read twice, which a pipe does not allow.
		spool, err := os.CreateTemp("", "luanet-import")
		if err != nil {
			return err
		}
		path = spool.Name()
		defer func() { _ = os.Remove(path) }() // at worst it stays among the temporary files
		_, err = io.Copy(spool, os.Stdin)
		if err = errors.Join(err, spool.Close()); err != nil {
			return err
		}
	}
	from, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = from.Close() }() // it was only read
	done, err := ImportEntities(ctx, config, from, replace)
	if err == nil || done != (ImportedEntities{}) {
		fmt.Printf("added %d entities, replaced %d, and found %d there already\n", done.Added, done.Replaced, done.Same)
	}
	return err
}
