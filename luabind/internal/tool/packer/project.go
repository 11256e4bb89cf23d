// Package packer is luanet pack: it chooses a project's files, checks them, and writes them into a copy of luanet.
package packer

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// A Project has names that are relative to its Folder, with slashes.
type Project struct {
	Folder, Entry  string
	Taken, LeftOut []string
	Bytes          int64
	// Warnings are added by Write.
	Warnings []string

	rules    Rules
	isSkynet bool
}

// Find chooses the files in a script's folder. For a skynet config file that is the current folder, as for the paths in it.
func Find(entry string, isSkynetConfig func(path string) (bool, error), rules Rules) (p *Project, err error) {
	p = &Project{Folder: filepath.Dir(entry), Entry: filepath.Base(entry), rules: rules}
	if p.isSkynet, err = isSkynetConfig(entry); err != nil {
		return nil, err
	} else if p.isSkynet {
		here, _ := os.Getwd() // without these, the entry is outside
		absolute, _ := filepath.Abs(entry)
		relative, _ := filepath.Rel(here, absolute)
		if !filepath.IsLocal(relative) {
			return nil, fmt.Errorf("%s is outside the current folder: pack a skynet project from the folder that it runs in", entry)
		}
		p.Folder, p.Entry = ".", filepath.ToSlash(relative)
	}
	if err = p.choose(); err == nil && !slices.Contains(p.Taken, p.Entry) {
		err = fmt.Errorf("%s itself would be left out", entry)
	}
	return p, err
}

// isSettings is true of luanet.toml, a skynet config file, and what that is likely to include.
func (p *Project) isSettings(name string) bool {
	base, isBeside := path.Base(name), path.Dir(name) == path.Dir(p.Entry)
	isLikeConfig := strings.HasPrefix(base, "config") && (path.Ext(base) == ".path" || path.Ext(base) == path.Ext(p.Entry))
	return isBeside && (base == "luanet.toml" || p.isSkynet && (name == p.Entry || isLikeConfig))
}
