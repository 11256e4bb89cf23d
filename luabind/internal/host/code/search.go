package code

import (
	"io/fs"
	"log/slog"
	"strings"

	"luanet/luabind/internal/host/packed"
)

// A project's own file wins over a built-in one, and that over a copy in skynet's tree (tree.go).
// The exception is a copy of one of skynet's files that cannot run here (copies.go).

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

// LookForModule is FindModule among the files as they are now.
func (c *Cache) LookForModule(templates, name string) (found Finding, tried []string) {
	return c.look(search{lualibFolder, templates, name})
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
	if name, only := strings.CutPrefix(query.name, BuiltInOnly); only {
		query = search{query.folder, "", name}
	}
	builtIn := c.builtIn(query)
	existing, tried := query.candidates()
	var tree string
	for _, candidate := range existing {
		root := skynetTreeOf(candidate.Template)
		if root != "" && builtIn != "" {
			tree = root
		} else if objection := c.objection(query, candidate.Path); objection != "" {
			refusal := candidate.Path + " is not used: " + objection
			if tried = append(tried, refusal); builtIn != "" {
				refusal += "; the built-in file runs in its place, without your changes"
			}
			c.LogOnce(slog.LevelWarn, KeyOf(candidate.Path), func() string { return refusal })
		} else if root == "" {
			return candidate, nil
		} else if found.Path == "" {
			found = candidate
		}
	}
	if tree != "" {
		c.LogOnce(slog.LevelInfo, tree, func() string { return c.describeTree(tree) })
	}
	if builtIn != "" {
		return Finding{Path: builtIn}, nil
	}
	return found, tried
}

// LogOnce writes a line unless one was written about that subject.
func (c *Cache) LogOnce(level slog.Level, subject string, line func() string) {
	if _, told := c.told.LoadOrStore(subject, true); !told {
		c.Log(level, line())
	}
}

func (query search) fileName() string {
	if query.folder == lualibFolder {
		return strings.ReplaceAll(query.name, ".", "/")
	}
	return query.name
}

// candidates returns the files that the templates lead to, and a line for each template that leads to none.
func (query search) candidates() (existing []Finding, tried []string) {
	for template := range strings.SplitSeq(query.templates, ";") {
		path := strings.ReplaceAll(template, "?", query.fileName())
		if info, err := packed.Stat(path); err == nil && !info.IsDir() {
			existing = append(existing, Finding{path, template})
		} else if template != "" {
			tried = append(tried, "no file '"+path+"'")
		}
	}
	return existing, tried
}

// builtIn returns the path of what luanet has under that name, or "".
func (c *Cache) builtIn(query search) string {
	// A copy of skynet's bootstrap launches these, and the host does their work.
	if query.folder == serviceFolder && (query.name == "cmaster" || query.name == "cslave") {
		query.name = "cdummy"
	}
	if _, err := fs.Stat(c.embedded(query.folder), query.fileName()+".lua"); err == nil && (query.folder != lualibFolder || !c.Overrides[query.name]) {
		return builtInPrefix + query.folder + "/" + query.fileName() + ".lua"
	}
	if query.folder == lualibFolder && (c.Modules[query.name] != nil || ShortNames[query.name] != "") {
		return NativePath
	}
	return ""
}
