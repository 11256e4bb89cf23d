package db

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"strconv"
	"time"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/host/tlsfiles"
	"luanet/luabind/internal/lua/codec"
	"luanet/luabind/internal/lua/vm"
)

// ConnectTimeout bounds reaching a server and logging in.
const ConnectTimeout = 10 * time.Second

// Options is the table that a program connects with.
type Options struct {
	L     *lua.LState
	Table lua.LValue
}

// CheckOptions reads argument n.
func CheckOptions(L *lua.LState, n int) Options { return Options{L, vm.CheckTable(L, n)} }

// Value returns an option, or LNil.
func (o Options) Value(name string) lua.LValue { return codec.Field(o.L, o.Table, lua.LString(name)) }

// Text returns an option that is a string or a number, or otherwise if it is not set.
func (o Options) Text(name, otherwise string) string {
	value := o.Value(name)
	if !lua.LVAsBool(value) {
		return otherwise
	}
	text, ok := vm.ToString(value)
	if !ok {
		vm.Raise(o.L, "the option '%s' must be a string, got %s", name, vm.TypeName(value))
	}
	return text
}

// Address returns the options host and port as one.
func (o Options) Address(defaultPort int) string {
	host, port := o.Text("host", "127.0.0.1"), o.Text("port", strconv.Itoa(defaultPort))
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		vm.Raise(o.L, "the option 'port' must be a number up to 65535, got '%s'", port)
	}
	return net.JoinHostPort(host, port)
}

// TLS returns what the option tls asks for, or nil.
func (o Options) TLS() *tls.Config {
	switch value := o.Value("tls").(type) {
	case *lua.LTable:
		return Options{o.L, value}.tlsSettings()
	case lua.LBool, *lua.LNilType:
		if value == lua.LTrue {
			return &tls.Config{}
		}
	default:
		vm.Raise(o.L, "the option 'tls' must be true or a table, got %s", vm.TypeName(value))
	}
	return nil
}

func (o Options) tlsSettings() *tls.Config {
	config := &tls.Config{ServerName: o.Text("server_name", ""), InsecureSkipVerify: o.Value("verify") == lua.LFalse}
	if path := o.Text("ca", ""); path != "" {
		if err := tlsfiles.Trust(config, path); err != nil {
			vm.Raise(o.L, "tls.ca: %v", err)
		}
	}
	if path := o.Text("cert", ""); path != "" {
		if err := tlsfiles.SetCertificate(config, path, o.Text("key", path)); err != nil {
			vm.Raise(o.L, "tls.cert: %v", err)
		}
	}
	return config
}

type connectError struct {
	address string
	cause   error
}

func (e connectError) Error() string {
	return fmt.Sprintf("Connect to %s failed (%v)", e.address, e.cause)
}

// ConnectError says, in skynet's words, that a server could not be reached or refused the login.
func ConnectError(address string, cause error) error { return connectError{address, cause} }

// A Socket is a TCP connection that closes when its context ends.
type Socket struct {
	*net.TCPConn
	address string
	detach  func() bool
}

// Dial connects to a server. The socket has ConnectTimeout as its deadline, which the caller clears after the login.
func Dial(ctx context.Context, address string) (*Socket, error) {
	deadline := time.Now().Add(ConnectTimeout)
	conn, err := (&net.Dialer{Deadline: deadline}).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	s := &Socket{conn.(*net.TCPConn), address, context.AfterFunc(ctx, func() { _ = conn.Close() })}
	return s, s.SetDeadline(deadline)
}

// Close may be called more than once.
func (s *Socket) Close() error {
	s.detach()
	_ = s.TCPConn.Close() // it may be closed already
	return nil
}

// Secure returns a TLS client on the socket.
func (s *Socket) Secure(ctx context.Context, config *tls.Config) (net.Conn, error) {
	if config = config.Clone(); config.ServerName == "" {
		config.ServerName, _, _ = net.SplitHostPort(s.address)
	}
	conn := tls.Client(s, config)
	return conn, conn.HandshakeContext(ctx)
}

// Dropped reports whether the server has left a socket that has no request under way.
// Whatever it sends unasked is a farewell.
func (s *Socket) Dropped() bool {
	ended, unread := Peek(s.TCPConn)
	return ended || unread
}
