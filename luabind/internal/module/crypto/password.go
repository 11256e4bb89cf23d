package crypto

import (
	"crypto/pbkdf2"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	lua "github.com/yuin/gopher-lua"
	"golang.org/x/crypto/argon2"
	"golang.org/x/crypto/bcrypt"

	"luanet/luabind/internal/lua/codec"
	"luanet/luabind/internal/lua/vm"
)

// Slow work cannot be interrupted, so these bound it to seconds.
const (
	maxPassword                    = 4096
	maxMemory, maxPasses, maxLanes = 256 << 10, 16, 16 // the memory is in KiB
	maxBcryptCost                  = 16
	maxIterations, maxDerived      = 10_000_000, 256
	saltSize, tagSize              = 16, 32
)

// costFormat is the middle of Argon2's usual text, which the salt and the tag follow.
const costFormat = "m=%d,t=%d,p=%d"

type cost struct{ memory, passes, lanes int }

// defaultCost is OWASP's least for Argon2id.
var defaultCost = cost{19 << 10, 2, 1}

var (
	errPassword     = errors.New("the password does not match")
	errLongPassword = fmt.Errorf("the password has more than %d bytes", maxPassword)
)

func (c cost) String() string { return fmt.Sprintf(costFormat, c.memory, c.passes, c.lanes) }

func (c cost) check() error {
	if c.lanes < 1 || c.lanes > maxLanes || c.passes < 1 || c.passes > maxPasses || c.memory < 8*c.lanes || c.memory > maxMemory {
		return fmt.Errorf("the cost %s is not between %s and %s", c, cost{8, 1, 1}, cost{maxMemory, maxPasses, maxLanes})
	}
	return nil
}

func (c cost) tag(password, salt []byte, size int) []byte {
	return argon2.IDKey(password, salt, uint32(c.passes), uint32(c.memory), uint8(c.lanes), uint32(size))
}

// hashPassword(password, memory, passes)
func hashPassword(L *lua.LState) int {
	password, salt, c := codec.CheckBytes(L, 1), randomBytes(saltSize), defaultCost
	c.memory, c.passes = int(vm.Opt(L, 2, vm.CheckInteger, int64(c.memory))), int(vm.Opt(L, 3, vm.CheckInteger, int64(c.passes)))
	if len(password) > maxPassword {
		vm.ArgError(L, 1, "%v", errLongPassword)
	} else if err := c.check(); err != nil {
		vm.Raise(L, "cannot hash the password: %v", err)
	}
	tag, err := await(L, slowLane, func() ([]byte, error) { return c.tag(password, salt, tagSize), nil })
	if err != nil {
		vm.Raise(L, "cannot hash the password: %v", err)
	}
	encode := base64.RawStdEncoding.EncodeToString
	return codec.PushBytes(L, fmt.Appendf(nil, "$argon2id$v=%d$%s$%s$%s", argon2.Version, c, encode(salt), encode(tag)))
}

// A matcher tells whether a password is the one that was stored.
type matcher func(password []byte) bool

func parseStored(stored string) (matcher, error) {
	if rest, ok := strings.CutPrefix(stored, fmt.Sprintf("$argon2id$v=%d$", argon2.Version)); ok {
		return parseArgon2(strings.Split(rest, "$"))
	}
	if rounds, err := bcrypt.Cost([]byte(stored)); err != nil {
		return nil, errors.New("it is neither Argon2id nor bcrypt")
	} else if rounds > maxBcryptCost {
		return nil, fmt.Errorf("the cost %d is above %d", rounds, maxBcryptCost)
	}
	return func(password []byte) bool { return bcrypt.CompareHashAndPassword([]byte(stored), password) == nil }, nil
}

func parseArgon2(parts []string) (matcher, error) {
	if len(parts) != 3 {
		return nil, errors.New("it lacks its cost, salt or tag")
	}
	var c cost
	_, costErr := fmt.Sscanf(parts[0], costFormat, &c.memory, &c.passes, &c.lanes)
	salt, saltErr := base64.RawStdEncoding.DecodeString(parts[1])
	tag, tagErr := base64.RawStdEncoding.DecodeString(parts[2])
	if errors.Join(costErr, saltErr, tagErr) != nil || len(tag) < 4 || len(tag) > maxDerived {
		return nil, errors.New("its cost, salt or tag is damaged")
	}
	return func(password []byte) bool {
		return subtle.ConstantTimeCompare(c.tag(password, salt, len(tag)), tag) == 1
	}, c.check()
}

// verifyPassword raises for a stored hash that it cannot read, which is the server's fault and not the player's.
func verifyPassword(L *lua.LState) int {
	password := codec.CheckBytes(L, 1)
	matches, err := parseStored(strings.TrimSpace(vm.CheckString(L, 2)))
	if err != nil {
		vm.ArgError(L, 2, "bad password hash: %v", err)
	} else if len(password) > maxPassword {
		return refuse(L, lua.LFalse, errLongPassword)
	}
	if good, _ := await(L, slowLane, func() (bool, error) { return matches(password), nil }); !good {
		return refuse(L, lua.LFalse, errPassword)
	}
	return vm.Return(L, lua.LTrue)
}

// deriveKey(hash, password, salt, iterations, size)
func deriveKey(L *lua.LState) int {
	h, password, salt := checkChoice(L, 1, hashes), vm.CheckString(L, 2), codec.CheckBytes(L, 3)
	iterations, size := checkBetween(L, 4, 1, maxIterations), checkBetween(L, 5, 1, maxDerived)
	derived, err := await(L, slowLane, func() ([]byte, error) { return pbkdf2.Key(h.New, password, salt, iterations, size) })
	if err != nil {
		vm.Raise(L, "cannot derive a key: %v", err)
	}
	return codec.PushBytes(L, derived)
}
