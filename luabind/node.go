// Package luabind runs a luanet node inside a Go program, which can add services and
// Lua modules that are written in Go, and call Lua services. See docs/embedding.md.
//
// Lua values reach Go as nil, bool, int64, float64 and string. A list or an empty table is
// []any, a table with only string keys is map[string]any, and any other is map[any]any.
// Go may also pass other numbers, []byte, and any slice, array or map of such values.
package luabind

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"luanet/core"
	"luanet/luabind/internal/host"
	"luanet/luabind/internal/host/logging"
	"luanet/luabind/internal/host/packed"
	"luanet/luabind/internal/module/gopher"
	"luanet/luabind/internal/module/socket"
	"luanet/luabind/internal/tool/admin"
	"luanet/luabind/internal/tool/eval"
	"luanet/luabind/internal/tool/profiler"
	"luanet/luabind/internal/tool/reload"
	"luanet/lualib"
	"luanet/service"
)

// A Node runs services. Any goroutine may call its methods.
type Node struct {
	host   *host.Node
	caller *caller
}

// Start starts a node, and returns without waiting for its start service.
func Start(config Config) (*Node, error) {
	if config.Thread < 0 || config.Thread > MaxThreads || config.Harbor < 0 || config.Harbor > 255 {
		return nil, fmt.Errorf("thread must be from 0 to %d, and harbor from 0 to 255", MaxThreads)
	}
	inner, err := config.newHost(config.hostOptions(cmp.Or(config.Dir, filepath.Dir(config.Script))))
	if err != nil {
		return nil, err
	}
	for _, key := range slices.Sorted(maps.Keys(ignoredKeys)) {
		if _, set := config.Env[key]; set {
			inner.Log(0, slog.LevelInfo, fmt.Sprintf("the setting %s is ignored: %s", key, ignoredKeys[key]))
		}
	}
	for _, path := range packed.Overridden() {
		inner.Log(0, slog.LevelWarn, path+" in the working folder is used in place of the packed file, and differs from it")
	}
	node := &Node{host: inner, caller: &caller{node: inner}}
	if err := node.boot(&config); err != nil {
		inner.Stopping.Abort(1, nil)
		<-inner.Stopping.Done()
		return nil, err
	}
	return node, nil
}

func (n *Node) boot(c *Config) error {
	node := n.host
	if c.Debug && c.Admin == "" {
		node.Log(0, slog.LevelWarn, "debug has no effect without an admin port: add --admin 127.0.0.1:PORT")
	} else if c.Debug {
		eval.Allow(node)
	}
	if c.Admin != "" {
		if err := admin.Listen(node, c.Admin, c.AdminToken); err != nil {
			return err
		}
	}
	if c.Profile != "" {
		if err := profiler.ToFile(node, c.Profile); err != nil {
			return err
		}
	}
	if c.Watch {
		reload.Of(node).Watch(node)
	}
	if err := c.attachEntities(node); err != nil {
		return err
	}
	if err := c.joinCluster(node); err != nil {
		return err
	}
	c.spreadEntities(node)
	for _, name := range slices.Sorted(maps.Keys(c.Services)) {
		if err := n.AddService(name, c.Services[name]); err != nil {
			return err
		}
	}
	return node.Boot()
}

// hostOptions finds services and modules in each of roots.
func (c *Config) hostOptions(roots ...string) host.Options {
	stdout, stderr := cmp.Or[io.Writer](c.Stdout, os.Stdout), cmp.Or[io.Writer](c.Stderr, os.Stderr)
	log := logging.Options{Console: stderr, JSON: c.LogFormat == "json", Timed: c.LogTime}
	if c.fromSkynet {
		log.Console = stdout
	}
	if c.LogService != "snlua" {
		log.Path = c.Logger
	}
	options := host.Options{
		Core: core.Options{Workers: c.Thread, Harbor: uint8(c.Harbor), MailboxLimit: c.MailboxLimit},
		Env:  c.environment(roots...), Script: c.Script, Args: c.Args, Prelude: c.prelude,
		Lualib: lualib.Files, Services: service.Files, Modules: nativeModules(),
		Log: log, LogLevel: c.LogLevel, Stdin: c.Stdin, Stdout: stdout, Stderr: stderr,
		CallTimeout: time.Duration(c.CallTimeout), HandlerLimit: time.Duration(c.HandlerLimit),
		StopTimeout: time.Duration(c.StopTimeout), MemoryLimit: int64(c.MemoryLimit),
	}
	for name, module := range c.Modules {
		options.Modules[name] = module.opener(name)
	}
	return options
}

// newHost returns a node with the modules and tools that every node has.
func (c *Config) newHost(options host.Options) (*host.Node, error) {
	node, err := host.NewNode(options)
	if err == nil {
		socket.Attach(node, int(c.WriteLimit), c.ReusePort)
		reload.Attach(node)
		gopher.Attach(node, c.GopherModules)
		if packed.Mounted() {
			node.On.Open.Add(func(s *host.Service) { packed.Reveal(s.Runtime()) })
		}
		if c.editor != nil {
			c.editor.Follow(node)
		}
	}
	return node, err
}

// Stop begins an orderly stop that ends with that status, and returns at once.
func (n *Node) Stop(status int) { n.host.Stopping.Stop(status) }

// GiveUp ends a stop that is under way: the node logs what is still busy, and its status is 1.
func (n *Node) GiveUp() { n.GiveUpBecause(errors.New("the program asked for that")) }

// GiveUpBecause is GiveUp with a cause for the log, such as "a second signal came".
func (n *Node) GiveUpBecause(cause error) { n.host.Stopping.GiveUp(cause) }

// Drain closes the listeners, serves the clients until they have left or the time is up, and
// then stops in order. It returns at once.
func (n *Node) Drain(wait time.Duration) { n.host.Stopping.Drain(wait) }

// Started is closed when the start service's start function has returned.
func (n *Node) Started() <-chan struct{} { return n.host.Started() }

// Stopping is closed when the node begins to drain or to stop.
func (n *Node) Stopping() <-chan struct{} { return n.host.Stopping.Began() }

// ReopenLog opens the log file anew, after a tool has moved it away.
func (n *Node) ReopenLog() { n.host.ReopenLog() }

// Done is closed when the node has ended and its log is written.
func (n *Node) Done() <-chan struct{} { return n.host.Stopping.Done() }

// Wait returns the exit status once the node has ended, and the reason if its start service failed.
func (n *Node) Wait() (status int, err error) { return n.host.Stopping.Wait() }

// Population counts the node's services and open sockets.
func (n *Node) Population() int { return n.host.Core.Population() + socket.Counts(n.host).Open }
