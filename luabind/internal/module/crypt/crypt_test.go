package crypt

import (
	"testing"

	"github.com/stretchr/testify/require"
	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/codec/codectest"
)

const testKey = "8 bytes!"

func TestDecodersUndoTheirEncoders(t *testing.T) {
	crypt := codectest.Open(t, Open)
	for seed := range uint64(300) {
		random := codectest.NewRandom(seed)
		text, mode := lua.LString(random.Bytes(70)), random.IntN(2)
		require.Equal(t, text, crypt.Call(t, "hexdecode", crypt.Call(t, "hexencode", text)))
		require.Equal(t, text, crypt.Call(t, "base64decode", crypt.Call(t, "base64encode", text)))
		require.Equal(t, text, crypt.Call(t, "desdecode", testKey, crypt.Call(t, "desencode", testKey, text, mode), mode))
	}
}

func TestBase64IsLenient(t *testing.T) {
	crypt := codectest.Open(t, Open)
	for encoded, text := range map[string]string{"bW9vbg": "moon", " bW\t9v\xff\n": "moo", "bQ==bW8=bW9v": "mmomoo", "\n": ""} {
		require.Equal(t, lua.LString(text), crypt.Call(t, "base64decode", encoded), encoded)
	}
}

func TestBadTextSaysWhere(t *testing.T) {
	crypt := codectest.Open(t, Open)
	_, err := crypt.Try(t, "hexdecode", "00ffzz")
	require.ErrorContains(t, err, "Invalid hex text at byte 5")
	_, err = crypt.Try(t, "base64decode", "bQ==b")
	require.ErrorContains(t, err, "Invalid base64 text at symbol 6")
}

// Whatever a decoder takes, its encoder must be able to say again.
func FuzzDecoders(f *testing.F) {
	for _, seed := range []string{"6c7561", "bW9vbg==", "\x8b\x68\x83\xab\x64\xd4\xe4\x0c"} {
		f.Add(seed)
	}
	crypt := codectest.Open(f, Open)
	f.Fuzz(func(t *testing.T, input string) {
		for _, format := range []string{"hex", "base64"} {
			if text, err := crypt.Try(t, format+"decode", input); err == nil {
				require.Equal(t, text[0], crypt.Call(t, format+"decode", crypt.Call(t, format+"encode", text[0])))
			}
		}
		for mode := range 2 {
			if text, err := crypt.Try(t, "desdecode", testKey, input, mode); err == nil {
				require.Equal(t, lua.LString(input), crypt.Call(t, "desencode", testKey, text[0], mode))
			}
		}
	})
}
