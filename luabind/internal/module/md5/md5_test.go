package md5

import (
	"testing"

	"github.com/stretchr/testify/require"
	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/codec/codectest"
)

func TestDecryptUndoesCrypt(t *testing.T) {
	module := codectest.Open(t, Open)
	for seed := range uint64(300) {
		random := codectest.NewRandom(seed)
		text, password := lua.LString(random.Bytes(70)), random.Bytes(maxCipherKey)
		require.Equal(t, text, module.Call(t, "decrypt", module.Call(t, "crypt", text, password, random.Bytes(16)), password))
	}
}

// Whatever decrypt takes, crypt must be able to say again.
func FuzzDecrypt(f *testing.F) {
	f.Add("\x04seedtext")
	module := codectest.Open(f, Open)
	f.Fuzz(func(t *testing.T, input string) {
		if text, err := module.Try(t, "decrypt", input, "key"); err == nil {
			require.Equal(t, lua.LString(input), module.Call(t, "crypt", text[0], "key", input[1:1+input[0]]))
		}
	})
}
