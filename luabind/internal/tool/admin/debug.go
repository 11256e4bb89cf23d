package admin

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"

	"luanet/luabind/internal/module/entity"
	"luanet/luabind/internal/tool/debugger"
	"luanet/luabind/internal/tool/eval"
)

// The routes that find a service, and those that can run any code in it.

// maxCodeBytes bounds the form that holds the code.
const maxCodeBytes = 1 << 20

func (s *Server) addDebugRoutes(mux *http.ServeMux) {
	mux.Handle("GET /api/ps", api(s.ps))
	mux.Handle("POST /api/eval", s.onlyInDebug(api(s.eval)))
	mux.Handle("POST /api/state", s.onlyInDebug(api(s.state)))
	mux.Handle("POST /api/debug", s.onlyInDebug(http.HandlerFunc(s.attachDebugger)))
}

func (s *Server) onlyInDebug(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Body = http.MaxBytesReader(w, r.Body, maxCodeBytes)
		if !eval.Allowed(s.node) {
			http.Error(w, "eval and debugging are off: start the node with --debug, or set debug = true in luanet.toml", http.StatusForbidden)
		} else if err := r.ParseForm(); err != nil {
			http.Error(w, fmt.Sprintf("cannot read the form, which may have %d bytes: %v", maxCodeBytes, err), http.StatusBadRequest)
		} else {
			next.ServeHTTP(w, r)
		}
	})
}

// ps lists the services that the selector in "service" matches.
func (s *Server) ps(r *http.Request) (any, error) {
	type row struct {
		Figures
		Args   []string `json:"args"`
		Names  []string `json:"names"`
		Entity bool     `json:"entity"`
	}
	rows, selector := []row{}, r.FormValue("service")
	for _, found := range s.node.Select(selector) {
		rows = append(rows, row{figuresOf(found), found.Args(), found.Names(), entity.Is(found)})
	}
	if len(rows) == 0 && selector != "" {
		return nil, fmt.Errorf("there is no service %q", selector)
	}
	return object{"services": rows}, nil
}

// eval answers with the output and the values, and with both as one text.
func (s *Server) eval(r *http.Request) (any, error) {
	target, err := s.node.SelectOne(r.FormValue("service"))
	if err != nil {
		return nil, err
	}
	code := r.FormValue("code")
	eval.Record(s.node, target, "eval from %s in %s: %q", r.RemoteAddr, target.Label(), code)
	result, err := eval.Run(r.Context(), target, code)
	if err != nil {
		return nil, fmt.Errorf("%s%w", result.Output, err)
	}
	return object{
		"address": target.Handle().String(), "output": result.Output, "values": append([]string{}, result.Values...),
		"text": strings.TrimSuffix(result.Output+strings.Join(result.Values, "\n"), "\n"),
	}, nil
}

// state answers with an eval.Level. The form has "path" once for each step: the name of a row of the level above.
func (s *Server) state(r *http.Request) (any, error) {
	target, err := s.node.SelectOne(r.FormValue("service"))
	if err != nil {
		return nil, err
	}
	offset, err := strconv.Atoi(cmp.Or(r.FormValue("offset"), "0"))
	if err != nil || offset < 0 {
		return nil, errors.New("offset must be a whole number")
	}
	eval.Record(s.node, target, "state read from %s in %s: %q", r.RemoteAddr, target.Label(), r.Form["path"])
	return eval.Read(r.Context(), target, r.Form["path"], offset)
}

// attachDebugger turns the connection into one of the Debug Adapter Protocol.
func (s *Server) attachDebugger(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Upgrade") != "dap" {
		http.Error(w, "this route is for luanet dap", http.StatusUpgradeRequired)
		return
	}
	if err := debugger.Attach(s.node, r.RemoteAddr, func() (net.Conn, *bufio.Reader, error) {
		conn, buffered, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return nil, nil, err
		}
		// If this fails, so does the session's first read.
		_, _ = fmt.Fprint(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: dap\r\n\r\n")
		return conn, buffered.Reader, nil
	}); err != nil {
		http.Error(w, err.Error(), http.StatusConflict)
	}
}
