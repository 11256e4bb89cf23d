package luabind_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"luanet/luabind"
)

// The Lua service's quote command requires the module text, and calls the service .prices.
func Example() {
	node, err := luabind.Start(luabind.Config{
		Dir: "testdata/embed",
		Modules: map[string]luabind.Module{"text": {
			"title": func(args ...any) ([]any, error) { return []any{strings.ToTitle(fmt.Sprint(args...))}, nil },
		}},
		Services: map[string]luabind.Handler{
			"prices": func(_ context.Context, args ...any) ([]any, error) {
				return []any{map[string]int{"sword": 12}[fmt.Sprint(args...)]}, nil
			},
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	shop, err := node.NewService(context.Background(), "shop")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(node.Call(context.Background(), shop, "quote", "sword"))
	node.Stop(0)
	fmt.Println(node.Wait())
	// Output:
	// [SWORD 12] <nil>
	// 0 <nil>
}
