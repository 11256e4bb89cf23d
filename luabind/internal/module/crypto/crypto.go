// Package crypto is the Go side of luanet.crypto, on the standard library. lualib/luanet/crypto.lua adds JWT.
//
// The caller always names the algorithm: nothing that a peer sends can choose one. Misuse raises, and
// a failed check of outside data returns nil or false with the reason.
package crypto

import (
	"context"
	"crypto"
	"crypto/hmac"
	_ "crypto/md5" // these register their hashes
	"crypto/rand"
	_ "crypto/sha1"
	_ "crypto/sha256"
	_ "crypto/sha512"
	"crypto/subtle"
	"encoding/base64"
	"hash"
	"maps"
	"runtime"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/host"
	"luanet/luabind/internal/lua/codec"
	"luanet/luabind/internal/lua/vm"
	"luanet/luabind/internal/module/cjson"
)

// Library is luanet.crypto.core.
var Library = &vm.Library{Name: "crypto", Functions: vm.Functions{
	"hash": digest, "hmac": keyedDigest, "random": random, "equal": equal,
	"base64url_encode": encodeBase64URL, "base64url_decode": decodeBase64URL,
	"aes_gcm_encrypt": encryptGCM, "aes_gcm_decrypt": decryptGCM, "aes_cbc_encrypt": encryptCBC, "aes_cbc_decrypt": decryptCBC,
	"key": readKey, "generate_key": generateKey, "certified_key": certifiedKey, "sign": sign, "verify": verify,
	"hash_password": hashPassword, "verify_password": verifyPassword, "pbkdf2": deriveKey,
	// JWT needs a cjson whose settings no project has changed, and which is not a project's own file.
	"new_json": cjson.OpenSafe,
}}

const (
	maxRandom = 1 << 20
	// bulkBytes is the input from which a hash or a cipher takes about a millisecond.
	bulkBytes = 1 << 20
)

var hashes = map[string]crypto.Hash{
	"md5": crypto.MD5, "sha1": crypto.SHA1,
	"sha224": crypto.SHA224, "sha256": crypto.SHA256, "sha384": crypto.SHA384, "sha512": crypto.SHA512,
}

// checkChoice returns what argument n names, in any letter case.
func checkChoice[T any](L *lua.LState, n int, choices map[string]T) T {
	name := vm.CheckString(L, n)
	choice, known := choices[strings.ToLower(name)]
	if !known {
		vm.ArgError(L, n, "unknown algorithm '%.40s'; there are %s", name, strings.Join(slices.Sorted(maps.Keys(choices)), ", "))
	}
	return choice
}

func checkBetween(L *lua.LState, n int, low, high int64) int {
	value := vm.CheckInteger(L, n)
	if value < low || value > high {
		vm.ArgError(L, n, "%d is not between %d and %d", value, low, high)
	}
	return int(value)
}

func refuse(L *lua.LState, verdict lua.LValue, err error) int {
	return vm.Return(L, verdict, lua.LString(err.Error()))
}

// bulk runs work over that many bytes without yielding, and frees the worker if they are many.
func bulk(L *lua.LState, size int, work func()) {
	if size < bulkBytes {
		work()
	} else {
		vm.Blocking(L, func(context.Context) { work() })
	}
}

// A lane bounds how much slow work runs at once, so that a rush of logins leaves processors for the workers.
type lane chan struct{}

// Signatures have a lane of their own, so that they never queue behind work that is a hundred times slower.
var signatureLane, slowLane = newLane(), newLane()

func newLane() lane { return make(lane, max(runtime.GOMAXPROCS(0)/2, 1)) }

// await suspends the running task, and only that, while work has its turn in the lane.
func await[T any](L *lua.LState, l lane, work func() (T, error)) (result T, err error) {
	err = host.Await(L, func(ctx context.Context) (err error) {
		select {
		case l <- struct{}{}:
			defer func() { <-l }()
			result, err = work()
			return err
		case <-ctx.Done():
			return ctx.Err()
		}
	})
	return result, err
}

func sum(h hash.Hash, text string) []byte {
	for piece := make([]byte, min(len(text), 32<<10)); text != ""; {
		size := copy(piece, text)
		h.Write(piece[:size])
		text = text[size:]
	}
	return h.Sum(nil)
}

func pushSum(L *lua.LState, h hash.Hash, text string) int {
	var result []byte
	bulk(L, len(text), func() { result = sum(h, text) })
	return codec.PushBytes(L, result)
}

func digest(L *lua.LState) int {
	return pushSum(L, checkChoice(L, 1, hashes).New(), vm.CheckString(L, 2))
}

func keyedDigest(L *lua.LState) int {
	return pushSum(L, hmac.New(checkChoice(L, 1, hashes).New, codec.CheckBytes(L, 2)), vm.CheckString(L, 3))
}

func randomBytes(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.Read(data) // it never fails
	return data
}

func random(L *lua.LState) int {
	return codec.PushBytes(L, randomBytes(checkBetween(L, 1, 0, maxRandom)))
}

func equal(L *lua.LState) int {
	return vm.Return(L, lua.LBool(subtle.ConstantTimeCompare(codec.CheckBytes(L, 1), codec.CheckBytes(L, 2)) == 1))
}

func encodeBase64URL(L *lua.LState) int {
	vm.CheckSize(L, base64.RawURLEncoding.EncodedLen(len(vm.CheckString(L, 1))))
	return codec.PushBytes(L, base64.RawURLEncoding.AppendEncode(nil, codec.CheckBytes(L, 1)))
}

func decodeBase64URL(L *lua.LState) int {
	data, err := base64.RawURLEncoding.Strict().DecodeString(strings.TrimRight(vm.CheckString(L, 1), "="))
	if err != nil {
		return refuse(L, lua.LNil, err)
	}
	return codec.PushBytes(L, data)
}
