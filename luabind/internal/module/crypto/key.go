package crypto

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"strings"

	"github.com/go-jose/go-jose/v4"
	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/codec"
	"luanet/luabind/internal/lua/vm"
)

const (
	keyName                = "crypto.key"
	maxKeyText             = 64 << 10
	minRSABits, maxRSABits = 1024, 8192
)

// A key never changes, so slow work may read it.
type key struct {
	kind    string // such as "rsa-2048", "p-256" or "ed25519"
	public  crypto.PublicKey
	private crypto.Signer // or nil
}

// HeldBytes is enough for an RSA key with what is computed ahead for it.
func (*key) HeldBytes() int { return 4 << 10 }

var keyClass = vm.Class{Name: keyName}

// The methods make keys of the class, so they cannot be in its declaration.
func init() {
	keyClass.Methods = vm.Functions{
		"kind":   func(L *lua.LState) int { return vm.Return(L, lua.LString(checkKey(L, 1).kind)) },
		"public": func(L *lua.LState) int { k, err := newKey(checkKey(L, 1).public); return pushKey(L, k, err) },
		"pem":    exporter((*key).pem), "jwk": exporter((*key).jwk),
	}
}

func checkKey(L *lua.LState, n int) *key { return vm.CheckObject[*key](L, n, keyName) }

func pushKey(L *lua.LState, k *key, err error) int {
	if err != nil {
		return refuse(L, lua.LNil, err)
	}
	vm.Charge(L, k.HeldBytes())
	return vm.Return(L, keyClass.New(L, k))
}

func newKey(value any) (*key, error) {
	k := &key{public: value}
	if private, ok := value.(crypto.Signer); ok {
		k.public, k.private = private.Public(), private
	}
	switch public := k.public.(type) {
	case *rsa.PublicKey:
		bits := public.N.BitLen()
		if bits < minRSABits || bits > maxRSABits {
			return nil, fmt.Errorf("the RSA key has %d bits, which is not between %d and %d", bits, minRSABits, maxRSABits)
		}
		k.kind = fmt.Sprintf("rsa-%d", bits)
	case *ecdsa.PublicKey:
		k.kind = strings.ToLower(public.Params().Name)
	case ed25519.PublicKey:
		k.kind = "ed25519"
	default:
		return nil, errors.New("the key is not RSA, ECDSA or Ed25519")
	}
	return k, nil
}

// tidy undoes what editors and indented long strings do to a text.
func tidy(text string) string {
	lines := strings.FieldsFunc(strings.TrimPrefix(text, "\ufeff"), func(c rune) bool { return c == '\n' || c == '\r' })
	for i, line := range lines {
		lines[i] = strings.TrimSpace(line)
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

// derBlocks reads the three forms in which platforms hand out keys and certificates: PEM, DER, and DER in base64.
func derBlocks(text string) (blocks [][]byte, err error) {
	const sequenceTag = "\x30" // base64 of it begins with M
	if strings.HasPrefix(text, sequenceTag) {
		return [][]byte{[]byte(text)}, nil
	}
	if text = tidy(text); !strings.Contains(text, "-----BEGIN") {
		der, err := base64.StdEncoding.DecodeString(text)
		if err != nil {
			return nil, errors.New("the text is not PEM, DER or base64")
		}
		return [][]byte{der}, nil
	}
	for block, rest := pem.Decode([]byte(text)); block != nil; block, rest = pem.Decode(rest) {
		if strings.Contains(block.Type+block.Headers["Proc-Type"], "ENCRYPTED") {
			return nil, errors.New("the key is encrypted; decrypt it first, as with openssl pkey")
		} else if block.Type != "EC PARAMETERS" {
			blocks = append(blocks, block.Bytes)
		}
	}
	if blocks == nil {
		return nil, errors.New("the PEM text is damaged, or has no END line")
	}
	return blocks, nil
}

// derForms are all tried, as bare DER has no label and people often put on the wrong one.
var derForms = []func(der []byte) (any, error){
	x509.ParsePKIXPublicKey,
	x509.ParsePKCS8PrivateKey,
	func(der []byte) (any, error) { return x509.ParsePKCS1PrivateKey(der) },
	func(der []byte) (any, error) { return x509.ParsePKCS1PublicKey(der) },
	func(der []byte) (any, error) { return x509.ParseECPrivateKey(der) },
	func(der []byte) (any, error) {
		certificate, err := x509.ParseCertificate(der)
		if err != nil {
			return nil, err
		}
		return certificate.PublicKey, nil
	},
}

func parseKey(text string) (*key, error) {
	if len(text) > maxKeyText {
		return nil, fmt.Errorf("the key has more than %d bytes", maxKeyText)
	}
	if json := tidy(text); strings.HasPrefix(json, "{") {
		var jwk jose.JSONWebKey
		if err := jwk.UnmarshalJSON([]byte(json)); err != nil {
			return nil, fmt.Errorf("bad JWK: %w", err)
		}
		return newKey(jwk.Key)
	}
	blocks, err := derBlocks(text)
	if err != nil {
		return nil, err
	}
	for _, parse := range derForms {
		if value, err := parse(blocks[0]); err == nil {
			return newKey(value)
		}
	}
	return nil, errors.New("the data is no certificate, nor a key in PKIX, PKCS #1, PKCS #8 or SEC 1 form, or its curve is not supported")
}

func readKey(L *lua.LState) int {
	k, err := parseKey(vm.CheckString(L, 1))
	return pushKey(L, k, err)
}

func rsaMaker(bits int) func() (any, error) {
	return func() (any, error) { return rsa.GenerateKey(rand.Reader, bits) }
}

func curveMaker(curve func() elliptic.Curve) func() (any, error) {
	return func() (any, error) { return ecdsa.GenerateKey(curve(), rand.Reader) }
}

var keyMakers = map[string]func() (any, error){
	"rsa-2048": rsaMaker(2048), "rsa-3072": rsaMaker(3072), "rsa-4096": rsaMaker(4096),
	"p-256": curveMaker(elliptic.P256), "p-384": curveMaker(elliptic.P384), "p-521": curveMaker(elliptic.P521),
	"ed25519": func() (any, error) { return ed25519.NewKeyFromSeed(randomBytes(ed25519.SeedSize)), nil },
}

func generateKey(L *lua.LState) int {
	value, err := await(L, slowLane, checkChoice(L, 1, keyMakers))
	if err != nil {
		vm.Raise(L, "cannot make a key: %v", err)
	}
	k, err := newKey(value)
	return pushKey(L, k, err)
}

func exporter(export func(*key) ([]byte, error)) lua.LGFunction {
	return func(L *lua.LState) int {
		text, err := export(checkKey(L, 1))
		if err != nil {
			vm.Raise(L, "cannot write the key: %v", err)
		}
		return codec.PushBytes(L, text)
	}
}

func (k *key) pem() ([]byte, error) {
	if k.private != nil {
		der, err := x509.MarshalPKCS8PrivateKey(k.private)
		return pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}), err
	}
	der, err := x509.MarshalPKIXPublicKey(k.public)
	return pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der}), err
}

func (k *key) jwk() ([]byte, error) {
	if k.private != nil {
		return jose.JSONWebKey{Key: k.private}.MarshalJSON()
	}
	return jose.JSONWebKey{Key: k.public}.MarshalJSON()
}
