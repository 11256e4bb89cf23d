package ltls

import (
	"bytes"
	"crypto/tls"
	"errors"
	"iter"
	"os"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/codec"
	"luanet/luabind/internal/lua/vm"
)

// A session is one end of one TLS connection.
type session struct {
	config   *tls.Config
	isClient bool
	wire     wire
	conn     *tls.Conn
	// step runs the handshake until it needs more input, and stop abandons it.
	step func() (struct{}, bool)
	stop func()
	// failure is why the handshake failed.
	failure  error
	finished bool
	// plain is decrypted input. peerClosed says that no more will come.
	plain      bytes.Buffer
	peerClosed bool
}

var sessionClass = vm.Class{
	Name: sessionName,
	Methods: vm.Functions{
		"handshake": handshake, "finished": finished, "read": read, "write": write, "close": closeSession,
		"set_ext_host_name": setHostName, "feed": feed, "take": take,
	},
	Metamethods: vm.Functions{"__gc": closeSession},
}

// newSession(role, context, hostname)
func newSession(L *lua.LState) int {
	role := vm.CheckString(L, 1)
	if role != "client" && role != "server" {
		vm.Raise(L, "invalid method:%s e.g[server, client]", role)
	}
	s := &session{config: checkContext(L, 2).Clone(), isClient: role == "client"}
	s.config.ServerName = vm.Opt(L, 3, vm.CheckString, "")
	// Each session has its own copy of the settings, so no other could read a ticket.
	s.config.SessionTicketsDisabled = true
	return vm.Return(L, sessionClass.New(L, s))
}

func checkSession(L *lua.LState) *session { return vm.CheckObject[*session](L, 1, sessionName) }

func checkFinished(L *lua.LState) *session {
	s := checkSession(L)
	if !s.finished {
		vm.Raise(L, "the TLS handshake has not finished")
	}
	return s
}

func setHostName(L *lua.LState) int {
	checkSession(L).config.ServerName = vm.CheckString(L, 2)
	return 0
}

func finished(L *lua.LState) int { return vm.Return(L, lua.LBool(checkSession(L).finished)) }

func (s *session) begin(L *lua.LState) {
	switch {
	case !s.isClient:
		s.conn = tls.Server(&s.wire, s.config)
	case s.config.ServerName == "" && !s.config.InsecureSkipVerify:
		vm.Raise(L, "TLS handshake failed: newtls was given no host name to check the server's certificate against")
	default:
		s.conn = tls.Client(&s.wire, s.config)
	}
	s.step, s.stop = iter.Pull(func(yield func(struct{}) bool) {
		s.wire.awaitInput = func() bool { return yield(struct{}{}) }
		s.failure = s.conn.Handshake()
		s.wire.awaitInput, s.finished = nil, s.failure == nil
	})
}

// session:handshake(input) returns the bytes to send, if any. After it has raised, write() gives the alert.
func handshake(L *lua.LState) int {
	s := checkSession(L)
	s.wire.incoming = append(s.wire.incoming, vm.Opt(L, 2, vm.CheckString, "")...)
	if s.conn == nil {
		s.begin(L)
	}
	s.step()
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](s.failure); untrusted {
		vm.Raise(L, "TLS handshake failed: %v; name a private authority in the cafile setting", s.failure)
	} else if s.failure != nil {
		vm.Raise(L, "TLS handshake failed: %v", s.failure)
	}
	if len(s.wire.outgoing) == 0 {
		return 0
	}
	return codec.PushBytes(L, s.wire.takeOutgoing())
}

func (s *session) decrypt(L *lua.LState, input string) {
	s.wire.incoming = append(s.wire.incoming, input...)
	_, err := s.plain.ReadFrom(s.conn)
	if s.peerClosed = err == nil; err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
		vm.Raise(L, "TLS read failed: %v", err)
	}
}

// session:feed(input) decrypts. It returns the bytes that wait to be taken, and whether the peer has closed.
func feed(L *lua.LState) int {
	s := checkFinished(L)
	s.decrypt(L, vm.Opt(L, 2, vm.CheckString, ""))
	return vm.Return(L, vm.BoxInteger(L, int64(s.plain.Len())), lua.LBool(s.peerClosed))
}

func (s *session) pushPlain(L *lua.LState, size int64) int {
	data := bytes.Clone(s.plain.Next(int(max(0, min(size, vm.MaxString)))))
	if s.plain.Len() == 0 {
		s.plain = bytes.Buffer{}
	}
	return codec.PushBytes(L, data)
}

// session:take(size) returns that many decrypted bytes, or all.
func take(L *lua.LState) int {
	return checkFinished(L).pushPlain(L, vm.Opt(L, 2, vm.CheckInteger, vm.MaxString))
}

// session:read(input) is feed and take.
func read(L *lua.LState) int {
	s := checkFinished(L)
	s.decrypt(L, vm.Opt(L, 2, vm.CheckString, ""))
	return s.pushPlain(L, vm.MaxString)
}

// session:write(text) returns the bytes to send.
func write(L *lua.LState) int {
	s := checkSession(L)
	if text := vm.Opt(L, 2, vm.CheckString, ""); text != "" {
		if _, err := checkFinished(L).conn.Write([]byte(text)); err != nil {
			vm.Raise(L, "TLS write failed: %v", err)
		}
	}
	return codec.PushBytes(L, s.wire.takeOutgoing())
}

// session:close() ends a handshake that is under way. After a finished one, write() gives the farewell.
func closeSession(L *lua.LState) int {
	if s := checkSession(L); s.finished {
		_ = s.conn.CloseWrite() // the wire takes all
	} else if s.stop != nil {
		s.stop()
	}
	return 0
}
