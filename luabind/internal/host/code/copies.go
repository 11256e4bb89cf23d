package code

import (
	"fmt"
	"log/slog"
	"strings"

	"luanet/luabind/internal/host/packed"
)

// Most of skynet's Lua files run here as they are, so a project's patched copy of one does too.
// This file knows the others. A copy is told by a mark, a few characters that skynet's version
// has and luanet's lacks, so a file of the project's own making under the same name is left alone.

// A skynetFile is one of skynet's files, of which a copy does not do all that it does in skynet.
type skynetFile struct {
	folder, name, mark string
	// unusable says why a copy cannot run.
	unusable string
	// together is set for the files that run only if each of them is a copy.
	together bool
	// bypassedBy lists the modules that use the file in skynet, and whose built-in versions do not.
	bypassedBy []string
}

const (
	needsScheduler = "it needs the insides of skynet's own skynet.lua, whose work luanet does in Go"
	needsHarbor    = "it needs skynet's harbor service, and luanet keeps global names itself"
	needsCluster   = "luanet links nodes in Go, with no services in between"
	needsCModule   = "it needs a C module of skynet's that luanet has in another form"
	needsOthers    = "copy skynet/service.lua, service_provider.lua and service_cell.lua together, since they speak a protocol of their own"
)

var skynetFiles = []skynetFile{
	{folder: lualibFolder, name: "skynet", mark: "session_id_coroutine", unusable: "luanet dispatches messages and runs tasks in Go"},
	{folder: lualibFolder, name: "skynet.coroutine", mark: "skynet_coroutines", unusable: needsScheduler},
	{folder: lualibFolder, name: "skynet.debug", mark: "export.dispatch", unusable: needsScheduler},
	{folder: lualibFolder, name: "skynet.inject", mark: "u.proto", unusable: needsScheduler},
	{folder: lualibFolder, name: "skynet.require", mark: "mainthread", unusable: needsScheduler},

	{folder: lualibFolder, name: "skynet.harbor", mark: ".cslave", unusable: needsHarbor},
	{folder: serviceFolder, name: "cdummy", mark: "harbor_service", unusable: needsHarbor},
	{folder: serviceFolder, name: "cslave", mark: "harbor_service", unusable: needsHarbor},
	{folder: serviceFolder, name: "cmaster", mark: "slave_node", unusable: needsHarbor},

	{folder: serviceFolder, name: "clusterd", mark: "skynet.cluster.core", unusable: needsCluster},
	{folder: serviceFolder, name: "clusteragent", mark: "skynet.cluster.core", unusable: needsCluster},
	{folder: serviceFolder, name: "clustersender", mark: "skynet.cluster.core", unusable: needsCluster},
	{folder: serviceFolder, name: "clusterproxy", mark: "forward_map", unusable: needsCluster},

	{folder: lualibFolder, name: "skynet.datasheet", mark: "skynet.service", unusable: needsCModule},
	{folder: lualibFolder, name: "skynet.datasheet.builder", mark: "stringpointer", unusable: needsCModule},
	{folder: lualibFolder, name: "skynet.db.mongo", mark: "skynet.mongo.driver", unusable: needsCModule},
	{folder: lualibFolder, name: "skynet.db.mongo.transaction", mark: "skynet.mongo.driver", unusable: needsCModule},
	{folder: lualibFolder, name: "skynet.multicast", mark: "mc.pack", unusable: needsCModule},
	{folder: serviceFolder, name: "multicastd", mark: "mc.nextid", unusable: needsCModule},
	{folder: lualibFolder, name: "skynet.remotedebug", mark: "skynet.debugchannel", unusable: needsCModule},
	{folder: serviceFolder, name: "debug_agent", mark: "skynet.debugchannel", unusable: needsCModule},
	{folder: lualibFolder, name: "skynet.sharedata", mark: "skynet.sharedata.corelib", unusable: needsCModule},
	{folder: lualibFolder, name: "skynet.sharedata.corelib", mark: "core.isdirty", unusable: needsCModule},
	{folder: serviceFolder, name: "sharedatad", mark: "skynet.sharedata.corelib", unusable: needsCModule},
	{folder: lualibFolder, name: "skynet.sharetable", mark: "core.matrix", unusable: needsCModule},

	{folder: lualibFolder, name: "skynet.service", mark: "get_provider", unusable: needsOthers, together: true},
	{folder: serviceFolder, name: "service_provider", mark: "provider.test", unusable: needsOthers, together: true},
	{folder: serviceFolder, name: "service_cell", mark: "init.init", unusable: needsOthers, together: true},

	{folder: lualibFolder, name: "http.internal", mark: "chunksize", bypassedBy: []string{"http.httpd", "http.httpc", "http.websocket"}},
	{folder: lualibFolder, name: "skynet.datasheet.dump", mark: "ctd.dump", bypassedBy: []string{"skynet.datasheet.builder"}},
	{folder: lualibFolder, name: "skynet.socketchannel", mark: "dispatch_by_order", bypassedBy: []string{"skynet.db.redis", "skynet.db.mongo"}},
	{folder: lualibFolder, name: "sprotoparser", mark: "lpeg", bypassedBy: []string{"sproto"}},
}

// copyAt returns what is known of the file at path, if that is a copy of one of skynetFiles.
func copyAt(query search, path string) *skynetFile {
	for i := range skynetFiles {
		if known := &skynetFiles[i]; known.folder == query.folder && known.name == query.name {
			// A file that cannot be read is reported when it is loaded.
			if source, _ := packed.ReadFile(path); strings.Contains(string(source), known.mark) {
				return known
			}
		}
	}
	return nil
}

// objection says why the file at path cannot run, or returns "".
func (c *Cache) objection(query search, path string) string {
	known := copyAt(query, path)
	if known == nil || known.together && c.hasAllThatGoTogether() {
		return ""
	}
	return known.unusable
}

func (c *Cache) hasAllThatGoTogether() bool {
	for _, known := range skynetFiles {
		if known.together && c.ownCopy(known) == "" {
			return false
		}
	}
	return true
}

// configured is the search for a file along the node's settings.
func (c *Cache) configured(folder, name string) search {
	if folder == serviceFolder {
		return search{folder, c.ServicePath, name}
	}
	return search{folder, c.ModulePath, name}
}

// ownCopy returns the path of the project's copy of a file, or "".
func (c *Cache) ownCopy(known skynetFile) string {
	query := c.configured(known.folder, known.name)
	existing, _ := query.candidates()
	for _, found := range existing {
		if skynetTreeOf(found.Template) == "" && copyAt(query, found.Path) != nil {
			return found.Path
		}
	}
	return ""
}

// Survey logs the project's copies that will not have their effect. It does so once, ahead of
// their use, because luanet never looks for some of them.
func (c *Cache) Survey() {
	c.surveyed.Do(func() {
		for _, known := range skynetFiles {
			path := c.ownCopy(known)
			if path == "" {
				continue
			}
			c.find(c.configured(known.folder, known.name))
			var bypassing []string
			for _, name := range known.bypassedBy {
				if found, _ := c.FindModule(c.ModulePath, name); IsBuiltIn(found.Path) {
					bypassing = append(bypassing, name)
				}
			}
			if bypassing != nil {
				c.Log(slog.LevelWarn, fmt.Sprintf("%s serves only your own files: luanet's %s will not use it", path, strings.Join(bypassing, ", ")))
			}
		}
	})
}

// BuiltInOnly begins a module's name to ask for the built-in one, whatever the project has.
const BuiltInOnly = builtInPrefix

// IsReserved reports whether built-in code may need the built-in module of that name. NeedsBuiltIn has the last word.
func IsReserved(name string) bool {
	return name == "skynet.cluster" || name == "skynet.manager" || name == "http.internal"
}

// NeedsBuiltIn reports whether the file at caller must not be given the project's version of a reserved module.
func (c *Cache) NeedsBuiltIn(caller, templates, name string) bool {
	if !IsBuiltIn(caller) {
		return false
	}
	found, _ := c.FindModule(templates, name)
	switch {
	case IsBuiltIn(found.Path):
		return false
	case name == "skynet.manager": // skynet's is built on skynet.core, and ours is the other way round
		return caller == builtInPrefix+"lualib/skynet/core.lua"
	case name == "http.internal": // skynet's lacks functions
		return copyAt(search{lualibFolder, templates, name}, found.Path) != nil
	}
	return true // skynet's cluster module is built on clusterd, and ours is the other way round
}
