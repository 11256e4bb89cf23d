package main

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"luanet/lualib"
)

func TestLinksLeadToOneHeading(t *testing.T) {
	pages, err := generate(lualib.Files, topics)
	require.NoError(t, err)
	headings := map[string]int{}
	for name, text := range pages {
		for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)$`).FindAllStringSubmatch(text, -1) {
			headings[filepath.Base(name)+"#"+anchorForm.Replace(strings.ToLower(heading[1]))]++
		}
	}
	for name, text := range pages {
		for _, link := range regexp.MustCompile(`\w+\.md#[\w-]+`).FindAllString(text, -1) {
			assert.Equal(t, 1, headings[link], "%s in %s", link, name)
		}
	}
}

func shopPage(files map[string]string) (string, error) {
	library := fstest.MapFS{}
	for name, text := range files {
		library[name] = &fstest.MapFile{Data: []byte(text)}
	}
	pages, err := generate(library, []topic{{"shop", "Shop", "shop"}})
	return pages["docs/reference/shop.md"], err
}

func TestAPageFollowsWhatTheModuleReturns(t *testing.T) {
	page, err := shopPage(map[string]string{
		"types/shop.core.lua": `---@meta shop.core
---@class shop.Cart
---@field add fun(self: shop.Cart, item: string): count: integer, full: boolean puts an item in
---@field package secret string

local core = {}
---Opens a cart. Raises if the shop is shut.
---@param price? fun(item: string): integer in cents
---@return shop.Cart # empty
---@return string? err
function core.open(price) end
return core`,
		"shop.lua": `local core = require "shop.core"
local shop = { enter = core.open, _own = print }
return shop`,
	})
	require.NoError(t, err)
	assert.Contains(t, page, "shop.enter(price?: fun(item: string): integer) -> shop.Cart, err: string?\n```\n\n"+
		"Opens a cart. Raises if the shop is shut.\n\n- `price`: in cents\n- Returns `shop.Cart`: empty\n")
	assert.Contains(t, page, "cart:add(item: string) -> count: integer, full: boolean\n```\n\nPuts an item in.\n")
	assert.NotContains(t, page, "secret")
	assert.NotContains(t, page, "_own")
}

func TestWhatIsNotDeclaredIsRefused(t *testing.T) {
	_, err := shopPage(map[string]string{
		"shop.lua": "local shop = { log = print }\nfunction shop.buy(item) end\nreturn shop",
		"bank.lua": "return {}",
	})
	for _, problem := range []string{
		"shop.log has no type", "shop.buy has no description", "shop.buy has no @param for item", "the module bank is on no page",
	} {
		assert.ErrorContains(t, err, problem)
	}
}
