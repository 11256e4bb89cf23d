// Package ltls is skynet's ltls.c on crypto/tls. A session only turns bytes into other bytes:
// Lua moves them, so TLS works over any socket that a service holds.
package ltls

import (
	"crypto/tls"
	"crypto/x509"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/host/tlsfiles"
	"luanet/luabind/internal/lua/vm"
)

// Library is ltls.c.
var Library = &vm.Library{Name: "ltls", Functions: vm.Functions{"newctx": newContext, "newtls": newSession}}

const contextName, sessionName = "tls.context", "tls.session"

var contextClass = vm.Class{Name: contextName, Methods: vm.Functions{
	"set_cert": setCertificate, "set_ca": setAuthorities, "set_verify": setVerify,
	// The argument is in OpenSSL's terms, and Go's own choice is a safe one.
	"set_ciphers": func(*lua.LState) int { return 0 },
}}

func newContext(L *lua.LState) int { return vm.Return(L, contextClass.New(L, &tls.Config{})) }

func checkContext(L *lua.LState, n int) *tls.Config {
	return vm.CheckObject[*tls.Config](L, n, contextName)
}

// context:set_cert(certfile, keyfile) loads a PEM chain and its key.
func setCertificate(L *lua.LState) int {
	config, certFile, keyFile := checkContext(L, 1), vm.CheckString(L, 2), vm.CheckString(L, 3)
	if err := tlsfiles.SetCertificate(config, certFile, keyFile); err != nil {
		vm.Raise(L, "cannot load the certificate %s with the key %s: %v", certFile, keyFile, err)
	}
	return 0
}

// context:set_ca(file) makes a client trust the certificates in a PEM file, beside the system's.
func setAuthorities(L *lua.LState) int {
	config, file := checkContext(L, 1), vm.CheckString(L, 2)
	if config.RootCAs == nil {
		system, err := x509.SystemCertPool()
		if err != nil {
			vm.Raise(L, "cannot load the system's certificates: %v", err)
		}
		config.RootCAs = system
	}
	if err := tlsfiles.Trust(config, file); err != nil {
		vm.Raise(L, "cannot load the trusted certificates: %v", err)
	}
	return 0
}

// context:set_verify(false) makes a client accept any certificate.
func setVerify(L *lua.LState) int {
	checkContext(L, 1).InsecureSkipVerify = !lua.LVAsBool(vm.CheckAny(L, 2))
	return 0
}
