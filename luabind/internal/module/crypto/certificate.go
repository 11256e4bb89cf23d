package crypto

import (
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"slices"
	"time"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
)

const maxChain = 16

func parseCertificates(text string) (certificates []*x509.Certificate, err error) {
	blocks, err := derBlocks(text)
	if err != nil {
		return nil, err
	}
	certificates, err = x509.ParseCertificates(slices.Concat(blocks...))
	if err == nil && len(certificates) == 0 {
		return nil, errors.New("the text is empty")
	}
	return certificates, err
}

// readChain reads a list of texts, which may be anything that a peer has put in a token's x5c.
func readChain(value lua.LValue) (chain []*x509.Certificate, err error) {
	list, ok := value.(*lua.LTable)
	if !ok || vm.RawLen(list) == 0 {
		return nil, errors.New("the chain is no list of certificates")
	}
	for i := range int64(vm.RawLen(list)) {
		text, ok := vm.GetInt(list, i+1).(lua.LString)
		if !ok || len(text) > maxKeyText {
			return nil, fmt.Errorf("certificate %d is no string of up to %d bytes", i+1, maxKeyText)
		}
		certificates, err := parseCertificates(string(text))
		if err != nil {
			return nil, fmt.Errorf("certificate %d: %w", i+1, err)
		}
		if chain = append(chain, certificates...); len(chain) > maxChain {
			return nil, fmt.Errorf("the chain has more than %d certificates", maxChain)
		}
	}
	return chain, nil
}

func poolOf(certificates []*x509.Certificate) *x509.CertPool {
	pool := x509.NewCertPool()
	for _, certificate := range certificates {
		pool.AddCert(certificate)
	}
	return pool
}

// certifiedKey(chain, roots, extension, time) returns the key of the first certificate, if the rest lead to a root.
func certifiedKey(L *lua.LState) int {
	roots, err := parseCertificates(vm.CheckString(L, 2))
	if err != nil {
		vm.ArgError(L, 2, "bad root certificates: %v", err)
	}
	extension := vm.Opt(L, 3, vm.CheckString, "")
	at := time.Unix(int64(vm.Opt(L, 4, vm.CheckFloat, float64(vm.RuntimeOf(L).Host.Now().Unix()))), 0)
	chain, err := readChain(vm.Arg(L, 1))
	if err != nil {
		return refuse(L, lua.LNil, err)
	}
	k, err := await(L, signatureLane, func() (*key, error) {
		leaf := chain[0]
		_, err := leaf.Verify(x509.VerifyOptions{
			Roots: poolOf(roots), Intermediates: poolOf(chain[1:]), CurrentTime: at, KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageAny},
		})
		if err != nil {
			return nil, err
		} else if extension != "" && !slices.ContainsFunc(leaf.Extensions, func(e pkix.Extension) bool { return e.Id.String() == extension }) {
			return nil, fmt.Errorf("the first certificate lacks the extension %s", extension)
		}
		return newKey(leaf.PublicKey)
	})
	return pushKey(L, k, err)
}
