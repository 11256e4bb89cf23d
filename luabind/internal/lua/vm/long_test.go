package vm

import (
	"strings"
	"testing"

	lua "github.com/yuin/gopher-lua"

	"github.com/stretchr/testify/assert"
)

type countingHost struct {
	standalone
	polls int
}

func (h *countingHost) Poll(*lua.LState) { h.polls++ }

func TestLongStringsAreJoinedInPieces(t *testing.T) {
	host := &countingHost{}
	rt := NewRuntime(host, &Pool{})
	half := strings.Repeat("0123456789", longText+1)
	parts := []lua.LValue{lua.LString(half), Integer(7), lua.LString(half)}
	assert.Nil(t, rt.join(parts), "the loop's own case cannot poll")
	assert.True(t, joinLong(&rt.state, parts).String() == half+"7"+half)
	assert.Equal(t, 20, host.polls)
}
