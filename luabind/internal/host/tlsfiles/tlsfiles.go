// Package tlsfiles reads certificates from PEM files, for cluster links, databases and ltls alike.
package tlsfiles

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"

	"luanet/luabind/internal/host/packed"
)

// SetCertificate makes config present the chain in certFile.
func SetCertificate(config *tls.Config, certFile, keyFile string) error {
	chain, chainErr := packed.ReadFile(certFile)
	key, keyErr := packed.ReadFile(keyFile)
	if err := cmp.Or(chainErr, keyErr); err != nil {
		return err
	}
	pair, err := tls.X509KeyPair(chain, key)
	if err == nil {
		config.Certificates = []tls.Certificate{pair}
	}
	return err
}

// Trust makes config trust the certificates in a file, beside those that it was given before.
func Trust(config *tls.Config, path string) error {
	text, err := packed.ReadFile(path)
	if err != nil {
		return err
	}
	pool := x509.NewCertPool()
	if config.RootCAs != nil {
		pool = config.RootCAs.Clone() // sessions under way share the old one
	}
	if !pool.AppendCertsFromPEM(text) {
		return fmt.Errorf("%s holds no certificate in PEM form", path)
	}
	config.RootCAs = pool
	return nil
}
