package packer

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Far above a real project's code and tables, and soon reached in a folder that is no project.
const (
	maxFiles = 100_000
	maxBytes = 1 << 30
)

var (
	// taken are the endings of code, schemas and web pages. Any other file must be asked for.
	taken = strings.Fields(".lua .proto .pb .sproto .spb .html .css .js")
	// guarded are parts of the names of stores, logs and keys, which no pattern takes.
	guarded = strings.Fields(".db. .db-wal. .db-shm. .db-journal. .sqlite. .sqlite3. .rdb. .aof. .log. .pem. .key. .p12. .pfx. .jks. .env. .id_rsa. .id_ecdsa. .id_ed25519.")
)

// Rules add to the files that are taken by their endings, and remove from them.
type Rules struct {
	// Include and Exclude have files, folders and patterns. A pattern without a slash fits a name in any folder.
	Include, Exclude []string
}

type chooser struct {
	*Project
	Rules
	used map[string]bool
}

// choose follows links, and enters no folder whose name begins with a dot unless Include names it.
func (p *Project) choose() error {
	c, folder := chooser{p, p.rules, map[string]bool{}}, p.Folder
	for _, patterns := range [][]string{c.Include, c.Exclude} {
		for i, pattern := range patterns {
			patterns[i] = filepath.ToSlash(filepath.Clean(pattern))
			if _, err := path.Match(patterns[i], ""); err != nil || !filepath.IsLocal(pattern) {
				return fmt.Errorf("%q is not a file, a folder or a pattern inside the project's folder, %s", pattern, folder)
			}
		}
	}
	if err := c.visit(".", nil); err != nil {
		return err
	}
	for _, pattern := range slices.Concat(c.Include, c.Exclude) {
		if !c.used[pattern] {
			return fmt.Errorf("no file in the project's folder, %s, fits %q", folder, pattern)
		}
	}
	return nil
}

func (c *chooser) visit(name string, parents []fs.FileInfo) error {
	excluded, included := c.fits(c.Exclude, name), c.fits(c.Include, name)
	isNamed := func(pattern string) bool { return strings.HasPrefix(pattern+"/", name+"/") }
	if name != "." && strings.HasPrefix(path.Base(name), ".") && !slices.ContainsFunc(c.Include, isNamed) {
		return nil
	}
	info, err := os.Stat(filepath.Join(c.Folder, name))
	switch {
	case len(c.Taken)+len(c.LeftOut) > maxFiles || c.Bytes > maxBytes:
		return fmt.Errorf("a project may have at most %d files, and %d MiB to pack: leave some folders out with --exclude", maxFiles, maxBytes>>20)
	case err == nil && info.IsDir() && !excluded:
		return c.visitFolder(name, info, parents)
	case excluded || !c.wants(name, included):
		c.LeftOut = append(c.LeftOut, name)
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is not a plain file", name)
	default:
		c.Taken, c.Bytes = append(c.Taken, name), c.Bytes+info.Size()
	}
	return nil
}

func (c *chooser) visitFolder(name string, info fs.FileInfo, parents []fs.FileInfo) error {
	if slices.ContainsFunc(parents, func(parent fs.FileInfo) bool { return os.SameFile(parent, info) }) {
		c.LeftOut = append(c.LeftOut, name) // a link that leads back
		return nil
	}
	entries, err := os.ReadDir(filepath.Join(c.Folder, name))
	for _, entry := range entries {
		if err := c.visit(path.Join(name, entry.Name()), append(parents, info)); err != nil {
			return err
		}
	}
	return err
}

func (c *chooser) wants(name string, included bool) bool {
	base := strings.ToLower(path.Base(name))
	switch {
	case name == c.Entry || c.isSettings(name) || slices.Contains(c.Include, name):
		return true
	case slices.Contains(taken, path.Ext(base)):
		return included || !strings.HasSuffix(base, "_test.lua")
	}
	return included && !slices.ContainsFunc(guarded, func(part string) bool { return strings.Contains("."+base+".", part) })
}

// fits reports whether a pattern fits the name, or a folder above it.
func (c *chooser) fits(patterns []string, name string) (fitted bool) {
	for _, pattern := range patterns {
		for part := name; part != "."; part = path.Dir(part) {
			whole, _ := path.Match(pattern, part) // choose has checked the patterns
			if last, _ := path.Match(pattern, path.Base(part)); whole || last || pattern == part || pattern == "." {
				c.used[pattern], fitted = true, true
			}
		}
	}
	return fitted
}
