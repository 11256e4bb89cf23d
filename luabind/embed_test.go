package luabind

import (
	"context"
	"errors"
	"io"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func startShop(t *testing.T, config Config) (*Node, string) {
	config.Dir, config.Stderr, config.StopTimeout = "testdata/embed", io.Discard, Duration(100*time.Millisecond)
	node, err := Start(config)
	require.NoError(t, err)
	t.Cleanup(func() {
		node.Stop(0)
		<-node.Done()
	})
	shop, err := node.NewService(t.Context(), "shop")
	require.NoError(t, err)
	return node, shop
}

func TestValuesCrossBothWays(t *testing.T) {
	node, shop := startShop(t, Config{})
	got, err := node.Call(t.Context(), shop, "echo", nil, true, uint8(1), int64(math.MaxInt64), 0.5, []byte{0, 255},
		[]string{"a"}, map[string][]int{"k": {}}, map[int]bool{5: false}, nil)
	require.NoError(t, err)
	assert.Equal(t, []any{
		nil, true, int64(1), int64(math.MaxInt64), 0.5, "\x00\xff", []any{"a"}, map[string]any{"k": []any{}}, map[any]any{int64(5): false}, nil,
	}, got)

	cycle := []any{nil}
	cycle[0] = cycle
	assert.ErrorContains(t, node.Send(t.Context(), shop, cycle), "contains itself")
	assert.ErrorContains(t, node.Send(t.Context(), shop, time.Now()), "a Go time.Time cannot be passed to Lua")
}

func TestFailuresInGoReachLuaAndBack(t *testing.T) {
	node, shop := startShop(t, Config{
		Modules: map[string]Module{"text": {
			"title":  func(args ...any) ([]any, error) { return args, nil },
			"fails":  func(...any) ([]any, error) { return nil, errors.New("refused") },
			"panics": func(args ...any) ([]any, error) { return []any{args[3]}, nil },
		}},
		Services: map[string]Handler{"prices": func(_ context.Context, args ...any) ([]any, error) { return nil, errors.New(args[0].(string)) }},
	})
	for name, text := range map[string]string{"fails": "refused", "panics": "index out of range"} {
		got, err := node.Call(t.Context(), shop, "module", name)
		require.NoError(t, err)
		assert.Equal(t, false, got[0])
		assert.Contains(t, got[1], text)
	}
	_, err := node.Call(t.Context(), shop, "quote", "sold out")
	assert.ErrorContains(t, err, `(prices), asked for "sold out", raised an error: sold out`)
	_, err = node.Call(t.Context(), ".prices", 1)
	assert.ErrorContains(t, err, "panicked")
	_, err = node.Call(t.Context(), ".nobody")
	assert.ErrorContains(t, err, "no such service")
	_, err = node.NewService(t.Context(), "absent")
	assert.ErrorContains(t, err, "service 'absent' not found")
	assert.ErrorContains(t, node.AddService("prices", nil), "taken")
}

func TestACallEndsWithItsContextOrItsNode(t *testing.T) {
	node, shop := startShop(t, Config{})
	other, otherShop := startShop(t, Config{})
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	_, err := node.Call(ctx, shop, "hang")
	assert.ErrorIs(t, err, context.DeadlineExceeded)
	node.Stop(0)
	<-node.Done()
	_, err = node.Call(t.Context(), shop, "echo")
	assert.ErrorIs(t, err, ErrStopped)
	_, err = other.Call(t.Context(), otherShop, "echo")
	assert.NoError(t, err)
}
