package crypto

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/rsa"
	"errors"
	"fmt"
	"math/big"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/codec"
	"luanet/luabind/internal/lua/vm"
)

type family string

const (
	pkcs1    family = "rsa"
	pss      family = "rsa-pss"
	derECDSA family = "ecdsa"     // as OpenSSL and Java write it
	rawECDSA family = "ecdsa-raw" // r and s side by side, as JWT and WebCrypto do
	edwards  family = "ed25519"
)

type scheme struct {
	family family
	hash   crypto.Hash // 0 for Ed25519, which takes the text itself
}

var schemes = func() map[string]scheme {
	all := map[string]scheme{string(edwards): {edwards, 0}, "rsa-sha1": {pkcs1, crypto.SHA1}}
	for _, f := range []family{pkcs1, pss, derECDSA, rawECDSA} {
		for _, name := range []string{"sha256", "sha384", "sha512"} {
			all[string(f)+"-"+name] = scheme{f, hashes[name]}
		}
	}
	return all
}()

var errSignature = errors.New("the signature does not match")

func (s scheme) checkFit(k *key) error {
	prefix := map[family]string{pkcs1: "rsa-", pss: "rsa-", derECDSA: "p-", rawECDSA: "p-", edwards: "ed25519"}[s.family]
	if !strings.HasPrefix(k.kind, prefix) {
		return fmt.Errorf("a key of the kind %s is not for %s", k.kind, s.family)
	}
	return nil
}

func (s scheme) digest(text string) []byte {
	if s.hash == 0 {
		return []byte(text)
	}
	return sum(s.hash.New(), text)
}

func scalarSize(k *ecdsa.PublicKey) int { return (k.Params().BitSize + 7) / 8 }

func (s scheme) sign(k *key, text string) ([]byte, error) {
	switch s.family {
	case pss:
		return k.private.Sign(rand.Reader, s.digest(text), &rsa.PSSOptions{Hash: s.hash, SaltLength: rsa.PSSSaltLengthEqualsHash})
	case rawECDSA:
		private := k.private.(*ecdsa.PrivateKey)
		first, second, err := ecdsa.Sign(rand.Reader, private, s.digest(text))
		if err != nil {
			return nil, err
		}
		size := scalarSize(&private.PublicKey)
		return append(first.FillBytes(make([]byte, size)), second.FillBytes(make([]byte, size))...), nil
	}
	return k.private.Sign(rand.Reader, s.digest(text), s.hash)
}

func (s scheme) matches(k *key, text string, signature []byte) bool {
	switch digest := s.digest(text); s.family {
	case pkcs1:
		return rsa.VerifyPKCS1v15(k.public.(*rsa.PublicKey), s.hash, digest, signature) == nil
	case pss:
		return rsa.VerifyPSS(k.public.(*rsa.PublicKey), s.hash, digest, signature, nil) == nil
	case derECDSA:
		return ecdsa.VerifyASN1(k.public.(*ecdsa.PublicKey), digest, signature)
	case rawECDSA:
		public := k.public.(*ecdsa.PublicKey)
		size := scalarSize(public)
		return len(signature) == 2*size &&
			ecdsa.Verify(public, digest, new(big.Int).SetBytes(signature[:size]), new(big.Int).SetBytes(signature[size:]))
	default:
		return ed25519.Verify(k.public.(ed25519.PublicKey), digest, signature)
	}
}

func sign(L *lua.LState) int {
	s, k, text := checkChoice(L, 1, schemes), checkKey(L, 2), vm.CheckString(L, 3)
	if err := s.checkFit(k); err != nil {
		vm.ArgError(L, 2, "%v", err)
	} else if k.private == nil {
		vm.ArgError(L, 2, "a public key cannot sign")
	}
	signature, err := await(L, signatureLane, func() ([]byte, error) { return s.sign(k, text) })
	if err != nil {
		vm.Raise(L, "cannot sign: %v", err)
	}
	return codec.PushBytes(L, signature)
}

// verify does not raise for a key of the wrong kind, since a peer may have picked it from a set.
func verify(L *lua.LState) int {
	s, k, text, signature := checkChoice(L, 1, schemes), checkKey(L, 2), vm.CheckString(L, 3), codec.CheckBytes(L, 4)
	if err := s.checkFit(k); err != nil {
		return refuse(L, lua.LFalse, err)
	}
	if good, _ := await(L, signatureLane, func() (bool, error) { return s.matches(k, text, signature), nil }); !good {
		return refuse(L, lua.LFalse, errSignature)
	}
	return vm.Return(L, lua.LTrue)
}
