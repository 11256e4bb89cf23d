//go:build unix

package test

import (
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
)

func TestEntitiesShowOnTheAdminPort(t *testing.T) {
	t.Parallel()
	folder := puppetProject(t, `
		skynet.start(function()
			for _, id in ipairs { "ann", "ann", "bo" } do entity.call("puppet", id, "entity.save()") end
			skynet.newservice("puppet", "plain")
			print "ready"
		end)`)
	p := start(t, folder, "--admin", "127.0.0.1:0", "game/main.lua")
	p.await("ready")
	n := adminNode{process: p, address: p.await(`admin at http://(\S+)`)[1]}

	listed := succeed(t, folder, "ps", "--admin", n.address, "puppet").stdout
	assert.Regexp(t, `puppet .* \(entity\) +ann\n.*puppet .* \(entity\) +bo\n.*puppet .* - +plain\n`, listed)
	_, metrics := n.fetch("GET", "/metrics")
	for _, line := range []string{
		`luanet_entities{kind="puppet"} 2`, `luanet_entity_shards{kind="puppet"} 1024`, `luanet_entity_commits_total 3`,
		`luanet_entity_starts_total{kind="puppet",result="done"} 2`, `luanet_entity_saves_total{kind="puppet",result="done"} 3`,
	} {
		assert.Contains(t, lines(metrics), line)
	}

	page := tab{n, openBrowser(t)}
	page.do(chromedp.Navigate("http://" + n.address))
	page.until(`$$("#entities tbody td").filter((e) => e.checkVisibility()).map((e) => e.textContent)`, "puppet,2,1024,0,2,0,3,0,0")
	page.click("#entities tbody a")
	page.see("tbody", "ann")
}
