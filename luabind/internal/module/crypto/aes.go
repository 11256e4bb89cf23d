package crypto

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/subtle"
	"errors"
	"fmt"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/codec"
	"luanet/luabind/internal/lua/vm"
)

// A mode encrypts or decrypts text, which it may overwrite.
type mode func(block cipher.Block, iv, text, associated []byte) ([]byte, error)

var (
	encryptGCM, decryptGCM = cipherFunction(sealGCM, true), cipherFunction(openGCM, false)
	encryptCBC, decryptCBC = cipherFunction(sealCBC, true), cipherFunction(openCBC, false)
)

// cipherFunction takes a key, an iv, a text and associated data. When decrypting, all but the key may be a peer's.
func cipherFunction(apply mode, encrypts bool) lua.LGFunction {
	return func(L *lua.LState) int {
		key, iv, text, associated := codec.CheckBytes(L, 1), codec.CheckBytes(L, 2), codec.CheckBytes(L, 3), vm.Opt(L, 4, codec.CheckBytes, nil)
		block, err := aes.NewCipher(key)
		if err != nil {
			vm.ArgError(L, 1, "a key has 16, 24 or 32 bytes, not %d", len(key))
		}
		bulk(L, len(text)+len(associated), func() { text, err = apply(block, iv, text, associated) })
		if err != nil && encrypts {
			vm.Raise(L, "cannot encrypt: %v", err)
		} else if err != nil {
			return refuse(L, lua.LNil, err)
		}
		vm.CheckSize(L, len(text))
		return codec.PushBytes(L, text)
	}
}

func newGCM(block cipher.Block, nonce []byte) (cipher.AEAD, error) {
	if len(nonce) == 0 {
		return nil, errors.New("the nonce is empty")
	}
	return cipher.NewGCMWithNonceSize(block, len(nonce))
}

func sealGCM(block cipher.Block, nonce, text, associated []byte) ([]byte, error) {
	gcm, err := newGCM(block, nonce)
	if err != nil {
		return nil, err
	}
	return gcm.Seal(text[:0], nonce, text, associated), nil
}

func openGCM(block cipher.Block, nonce, text, associated []byte) ([]byte, error) {
	gcm, err := newGCM(block, nonce)
	if err != nil {
		return nil, err
	}
	if text, err = gcm.Open(text[:0], nonce, text, associated); err != nil {
		return nil, errors.New("authentication failed: the key, nonce, text or associated data is wrong")
	}
	return text, nil
}

func checkCBC(iv, associated []byte) error {
	if len(iv) != aes.BlockSize {
		return fmt.Errorf("the iv has %d bytes, not %d", len(iv), aes.BlockSize)
	} else if len(associated) > 0 {
		return errors.New("CBC cannot protect associated data")
	}
	return nil
}

// sealCBC pads as PKCS #7 says.
func sealCBC(block cipher.Block, iv, text, associated []byte) ([]byte, error) {
	if err := checkCBC(iv, associated); err != nil {
		return nil, err
	}
	padding := aes.BlockSize - len(text)%aes.BlockSize
	text = append(text, bytes.Repeat([]byte{byte(padding)}, padding)...)
	cipher.NewCBCEncrypter(block, iv).CryptBlocks(text, text)
	return text, nil
}

func openCBC(block cipher.Block, iv, text, associated []byte) ([]byte, error) {
	if err := checkCBC(iv, associated); err != nil {
		return nil, err
	} else if len(text) == 0 || len(text)%aes.BlockSize != 0 {
		return nil, fmt.Errorf("the text has %d bytes, which is not one or more blocks of %d", len(text), aes.BlockSize)
	}
	cipher.NewCBCDecrypter(block, iv).CryptBlocks(text, text)
	padding := int(text[len(text)-1])
	if padding == 0 || padding > aes.BlockSize ||
		subtle.ConstantTimeCompare(text[len(text)-padding:], bytes.Repeat([]byte{byte(padding)}, padding)) == 0 {
		return nil, errors.New("bad padding: the key, iv or text is wrong")
	}
	return text[:len(text)-padding], nil
}
