// Package admin lets an operator see inside a running node: metrics, a dashboard, profiles and commands over HTTP.
package admin

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"time"

	"luanet/core"
	"luanet/luabind/internal/host"
)

const (
	headerTimeout = 10 * time.Second
	idleTimeout   = time.Minute
	// closeGrace lets the answer to a stop command get out.
	closeGrace = time.Second
)

//go:embed page
var page embed.FS

// A Server is a node's admin port.
type Server struct {
	node    *host.Node
	token   string
	http    http.Server
	census  census
	archive archive
	history history
	traffic traffic
	// stopped ends once the node's services have.
	stopped     context.Context
	markStopped context.CancelFunc
}

// Listen serves at address until the node ends. Without a token, that must be on loopback.
func Listen(node *host.Node, address, token string) error {
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return fmt.Errorf("the admin address must be HOST:PORT: %w", err)
	}
	if !resolved.IP.IsLoopback() && token == "" {
		return fmt.Errorf("the admin address %s is not loopback, so it needs a token: set admin_token or LUANET_ADMIN_TOKEN", address)
	}
	listener, err := net.ListenTCP("tcp", resolved)
	if err != nil {
		return fmt.Errorf("cannot open the admin port: %w", err)
	}
	s := &Server{node: node, token: token, traffic: traffic{node: node}, archive: archive{records: map[core.Handle]record{}}}
	s.stopped, s.markStopped = context.WithCancel(context.Background())
	s.http = http.Server{Handler: s.guard(s.routes()), ReadHeaderTimeout: headerTimeout, IdleTimeout: idleTimeout}
	node.On.Open.Add(s.census.opened)
	node.On.Close.Add(s.census.closed)
	node.On.Close.Add(s.archive.closed)
	node.On.Fault.Add(s.archive.raised)
	node.On.Reply.Add(s.census.replied)
	go s.history.keep(s.stopped, &s.census, node.Core)
	node.Stopping.Flushers.Add(s)
	node.Stopping.Closers.Add(s)
	go func() { _ = s.http.Serve(listener) }() // it ends with Close
	node.Log(0, slog.LevelInfo, "admin at http://"+listener.Addr().String())
	return nil
}

func (s *Server) routes() http.Handler {
	files, _ := fs.Sub(page, "page") // the folder is embedded
	mux := http.NewServeMux()
	mux.Handle("GET /", http.FileServerFS(files))
	mux.Handle("GET /metrics", s.metricsHandler())
	mux.HandleFunc("GET /healthz", s.serveHealth)
	mux.HandleFunc("GET /profile", s.servePprof)
	mux.HandleFunc("GET /debug/pprof/profile", s.servePprof)
	mux.Handle("GET /api/overview", api(s.overview))
	mux.Handle("GET /api/services", api(s.services))
	mux.Handle("GET /api/service", api(s.service))
	mux.Handle("GET /api/flame", api(s.flame))
	mux.Handle("GET /api/status", api(s.status))
	mux.Handle("POST /api/reload", api(s.reload))
	mux.Handle("POST /api/interrupt", api(s.interrupt))
	mux.Handle("POST /api/kill", api(s.kill))
	mux.Handle("POST /api/stop", api(s.stop))
	mux.Handle("POST /api/drain", api(s.drain))
	s.addDebugRoutes(mux)
	return mux
}

func (s *Server) serveHealth(w http.ResponseWriter, _ *http.Request) {
	if s.node.Stopping.Begun() {
		http.Error(w, "stopping", http.StatusServiceUnavailable)
		return
	}
	_, _ = fmt.Fprintln(w, "ok") // the client may be gone
}

// Stop is called when the node's services have stopped.
func (s *Server) Stop(context.Context) { s.markStopped() }

// Close ends the server.
func (s *Server) Close() error {
	s.traffic.stop()
	ctx, cancel := context.WithTimeout(context.Background(), closeGrace)
	defer cancel()
	_ = s.http.Shutdown(ctx) // Close ends what is left
	return s.http.Close()
}
