package code

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// A project's own file wins over a built-in one, and that over a copy in skynet's tree.

const (
	serviceFolder = "service"
	lualibFolder  = "lualib"
	// NativePath stands for a module that is written in Go.
	NativePath = builtInPrefix + "native"
)

// ShortNames are what modules were called before skynet 1.0.
var ShortNames = map[string]string{
	"cluster": "skynet.cluster", "crypt": "skynet.crypt", "datacenter": "skynet.datacenter", "dns": "skynet.dns",
	"memory": "skynet.memory", "mongo": "skynet.db.mongo", "multicast": "skynet.multicast", "mysql": "skynet.db.mysql",
	"netpack": "skynet.netpack", "profile": "skynet.profile", "redis": "skynet.db.redis", "sharedata": "skynet.sharedata",
	"sharemap": "skynet.sharemap", "snax": "skynet.snax", "socket": "skynet.socket", "socketchannel": "skynet.socketchannel",
	"socketdriver": "skynet.socketdriver", "stm": "skynet.stm", "mqueue": "skynet.mqueue",
}

type search struct{ folder, templates, name string }

// A Finding is a file, and the template that led to it unless it is built in.
type Finding struct{ Path, Template string }

// FindService looks for a service along templates. If there is none, it says what it tried.
func (c *Cache) FindService(templates, name string) (found Finding, tried []string) {
	return c.find(search{serviceFolder, templates, name})
}

// FindModule is FindService for a module.
func (c *Cache) FindModule(templates, name string) (found Finding, tried []string) {
	return c.find(search{lualibFolder, templates, name})
}

// find remembers only what it found, so a file that is added later is seen.
func (c *Cache) find(query search) (found Finding, tried []string) {
	if known, ok := c.found.Load(query); ok {
		return known.(Finding), nil
	}
	if found, tried = c.look(query); found.Path != "" {
		c.found.Store(query, found)
	}
	return found, tried
}

func (c *Cache) look(query search) (found Finding, tried []string) {
	name := query.name
	if query.folder == lualibFolder {
		name = strings.ReplaceAll(name, ".", "/")
	}
	for template := range strings.SplitSeq(query.templates, ";") {
		path := strings.ReplaceAll(template, "?", name)
		if info, err := os.Stat(path); err != nil || info.IsDir() {
			if template != "" {
				tried = append(tried, "no file '"+path+"'")
			}
		} else if !inSkynetTree(template) {
			return Finding{path, template}, nil
		} else if found.Path == "" {
			found = Finding{path, template}
		}
	}
	if _, err := fs.Stat(c.embedded(query.folder), name+".lua"); err == nil {
		return Finding{Path: builtInPrefix + query.folder + "/" + name + ".lua"}, nil
	}
	if query.folder == lualibFolder && (c.Modules[query.name] != nil || ShortNames[query.name] != "") {
		return Finding{Path: NativePath}, nil
	}
	return found, tried
}

// inSkynetTree reports whether a template leads into the lualib or service folder of a copy of skynet.
func inSkynetTree(template string) bool {
	prefix, _, _ := strings.Cut(template, "?")
	folder, _ := filepath.Abs(filepath.Dir(prefix + "x"))
	if filepath.Base(folder) == "compat10" {
		folder = filepath.Dir(folder)
	}
	if base := filepath.Base(folder); base != lualibFolder && base != serviceFolder {
		return false
	}
	_, err := os.Stat(filepath.Join(folder, "..", lualibFolder, "loader.lua"))
	return err == nil
}
