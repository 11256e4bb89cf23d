//go:build unix

package test

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A tab shows one node's dashboard.
type tab struct {
	adminNode
	ctx context.Context
}

func (p tab) do(actions ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	require.NoError(p.t, chromedp.Do(p.ctx, actions...))
}

// evaluate gives scripts $ and $$, which find one element and all.
func (p tab) evaluate(script string) string {
	p.t.Helper()
	const finders = "((s) => document.querySelector(s), (s) => [...document.querySelectorAll(s)])"
	text, err := chromedp.Run(p.ctx, chromedp.Evaluate[string]("(($, $$) => String("+script+"))"+finders))
	require.NoError(p.t, err)
	return text
}

func (p tab) until(script, wanted string) {
	p.t.Helper()
	for deadline := time.Now().Add(patience / 3); ; time.Sleep(50 * time.Millisecond) {
		if got := p.evaluate(script); strings.Contains(got, wanted) || time.Now().After(deadline) {
			require.Contains(p.t, got, wanted, script)
			return
		}
	}
}

func (p tab) see(selector, text string) {
	p.t.Helper()
	p.until("$$(`"+selector+"`).filter((e) => e.checkVisibility()).map((e) => e.textContent)", text)
}

func (p tab) visible(selector string) bool {
	return p.evaluate("$(`"+selector+"`).checkVisibility()") == "true"
}

func (p tab) click(selector string) {
	p.t.Helper()
	p.until("$(`"+selector+"`)?.checkVisibility()", "true")
	p.evaluate("$(`" + selector + "`).click()")
}

func (p tab) visit(hash string) { p.evaluate("location.hash = " + strconv.Quote(hash)) }

// refreshed waits until the page has drawn that many more readings.
func (p tab) refreshed(times int) {
	p.t.Helper()
	p.evaluate("performance.clearResourceTimings()")
	p.until(fmt.Sprint(`performance.getEntriesByType("resource").filter((e) => e.name.includes("overview")).length > `, times), "true")
}

func (p tab) tile(title string) string {
	return p.evaluate(`$$(".tiles .card").find((e) => e.firstChild.textContent == "` + title + `").lastChild.textContent`)
}

func (p tab) search(text string) {
	p.evaluate(`$("header input").value = ""`)
	p.do(chromedp.SendKeys("header input", text+"\r"))
}

const dashboardAgent = `local skynet, crypt = require "skynet.manager", require "skynet.crypt"
local id, prices = ..., require "prices"
local wallet, CMD = { gold = 77, items = { "<b>rope" } }, {}
function CMD.raise(text) error(text) end
function CMD.spin() while true do end end
function CMD.hash()
	local sum = crypt.sha1(wallet.big)
	for _ = 1, 1000 do sum = #id end
end
skynet.start(function()
	if id == "p77" then skynet.register ".lucky" end
	skynet.dispatch("lua", function(_, _, name, ...) skynet.retpack(CMD[name](...)) end)
end)`

var dashboardTests = map[string]func(t *testing.T, open func(node adminNode, userinfo ...string) tab){
	"reload, interrupt, profile and kill": func(t *testing.T, open func(adminNode, ...string) tab) {
		page := open(startAdmin(t, ""))
		page.see("tbody", hostileName)
		page.see("#traffic", "store")
		assert.Equal(t, "0 3", page.evaluate(`document.images.length + " " + $$(".series").length`))
		page.click("th button")
		assert.Equal(t, hostileName, page.evaluate(`$("td").textContent`))

		// A click counts though the table is drawn again between the press and the release.
		var x, y float64
		_, err := fmt.Sscan(page.evaluate(`[$('td a[href="#/group/worker"]')].map((e) => (e.scrollIntoView({ block: "center" }), e.focus(), e.getBoundingClientRect()))
			.map((box) => (box.x + 5) + " " + (box.y + 5))`), &x, &y)
		require.NoError(t, err)
		page.do(chromedp.MouseEvent("mousePressed", x, y, chromedp.ButtonLeft, chromedp.ClickCount(1)))
		page.refreshed(1)
		page.do(chromedp.MouseEvent("mouseReleased", x, y, chromedp.ButtonLeft, chromedp.ClickCount(1)))
		page.click(`td a[href$="` + page.worker[1:] + `"]`)
		page.see("#tasks", "(store)")
		page.see("#tasks", "worker.lua:9")
		page.see("main .faint", "--debug")
		assert.False(t, page.visible("#eval"))
		files{"worker.lua": strings.Replace(commandService, "function CMD.ask(name, ...)", "function CMD.ask(name, ...) CMD.spin()", 1)}.writeTo(t, page.folder)
		page.click("#reload")
		page.see("#outcome", "2 services took the change")
		page.see("#code", "worker.lua, version 2")
		page.see("#tasks", "Running now")
		page.click("#interrupt")
		page.see("#errors", "interrupted")

		page.click(`nav a[href="#/profile"]`)
		page.click("#record")
		page.see("tbody", "worker.lua:7")
		page.visit("#/service/" + page.worker)
		page.see("#tasks", "Running now")
		page.evaluate("history.back()")
		page.see("#flame", "service worker")
		page.see("tbody", "worker.lua:7")

		page.visit("#/service/" + page.worker)
		page.click("#kill")
		for range 2 {
			page.see("#notice", "This service ended")
			page.see("#errors", "worker.lua:4: boom")
			assert.False(t, page.visible("#kill") || page.visible("#tasks"))
			page.do(chromedp.Reload())
		}

		page.visit("#/service/.launcher")
		page.see("h1", "launcher [.launcher]")
		page.evaluate("window.confirm = (question) => (window.asked = question)")
		page.click("#kill")
		page.see("#outcome", "was not killed")
		assert.Contains(t, page.evaluate("asked"), "may not work without it")
		assert.Equal(t, 1.0, page.metric("luanet_services", "launcher"))

		for _, address := range []string{":00ffffff", "%zz", "%E0%A4%A"} {
			page.visit("#/service/" + address)
			page.do(chromedp.Reload())
			page.see("#notice", "there is no service")
			page.see("#status", "up ")
		}
	},

	"one agent among many": func(t *testing.T, open func(adminNode, ...string) tab) {
		page := open(startWithAdmin(t, files{"agent.lua": dashboardAgent, "prices.lua": "return { rope = function() return 1 end }", "main.lua": `local skynet = require "skynet"
			skynet.start(function()
				local agents = {}
				for i = 1, 260 do agents[i] = skynet.newservice("agent", "p" .. i) end
				pcall(skynet.call, agents[1], "lua", "raise", "the first")
				for _ = 1, 25 do pcall(skynet.call, agents[2], "lua", "raise", "noise") end
				pcall(skynet.call, agents[3], "lua", "raise", ("word "):rep(5000) .. "the end")
				print "ready"
			end)`}, "--debug"))
		page.click(`td a[href="#/group/agent"]`)
		page.see("#errors", "the first")
		page.click("th button")
		for first := 1; first < 251; first += 50 {
			page.see("#range", fmt.Sprint(first, " to ", first+49, " of 260"))
			page.see("tbody tr:first-child td", fmt.Sprint("agent p", first, ","))
			page.click("#next")
		}
		page.see("tbody", "agent p260")

		for text, found := range map[string]string{"agent p7": "agent p7,", ".lucky": "agent p77 [.lucky],", "P260": "agent p260,"} {
			page.search(text)
			page.see("td", found)
			page.see("#range", "1 to 1 of 1")
		}
		page.search("nobody")
		page.see("#range", "No service matches")

		page.visit("#/service/agent p1")
		page.see("#errors", "the first")
		page.visit("#/service/agent p2")
		page.see("#errors", "20 of 25")
		page.visit("#/service/agent p3")
		page.see("#errors", "word the end\nstack traceback:")
		assert.Regexp(t, `(?s) word\n\[\d+ bytes left out\]\nword .*agent.lua:4`, page.evaluate(`$("#errors").textContent`))

		page.visit("#/service/.lucky")
		page.see("h1", "agent p77 [.lucky]")
		page.do(chromedp.SendKeys("#eval", "wallet.gold + prices.rope()"))
		page.click("#run")
		page.see("#values", "78")
		files{"prices.lua": "return { rope = function() return 20 end }"}.writeTo(t, page.folder)
		page.click("#reload")
		page.see("#outcome", "prices.lua")
		page.click("#run")
		page.see("#values", "97")
		page.click("#read")
		for _, name := range []string{"wallet", "items"} {
			page.see("#state summary b", name)
			page.evaluate(`$$("#state summary b").find((e) => e.textContent == "` + name + `").click()`)
		}
		page.see("#state details details div div", "<b>rope")

		// Looking changes nothing, whether the service is idle or stuck.
		page.refreshed(1)
		messages := page.tile("Messages")
		page.refreshed(1)
		assert.Equal(t, messages, page.tile("Messages"))
		page.fetch("POST", "/api/eval?service=.lucky&code=skynet.timeout(1,CMD.spin)")
		page.see("#tasks", "Running now")
		page.refreshed(2)
		assert.Equal(t, "0", page.tile("Mailbox"))
		page.click("#interrupt")

		page.fetch("POST", "/api/eval?service=.lucky&code=wallet.big=('x'):rep(2^24)require('luanet').every(5,CMD.hash)")
		page.visit("#/profile")
		page.click("#record")
		page.see("tbody tr:first-child", "agent.lua:7")
	},

	"a busy node of ten kinds": func(t *testing.T, open func(adminNode, ...string) tab) {
		content := files{"luanet.toml": "admin_token = 'secret'", "main.lua": `local skynet, luanet = require "skynet", require "luanet"
			skynet.start(function()
				skynet.newservice "stuck"
				for i = 1, 10 do skynet.uniqueservice("a_long_name_of_kind" .. i) end
				luanet.every(5, function()
					for i = 1, 10 do
						local kind = skynet.queryservice("a_long_name_of_kind" .. i)
						skynet.call(kind, "lua", "ask", "a_long_name_of_kind" .. (i * 3 % 10 + 1), "echo", i)
					end
				end)
				luanet.on_stop(function() skynet.sleep(6000) end)
				skynet.timeout(250, function() print "ready" end)
			end)`}
		// A service that never rests cannot have its memory counted again.
		content["stuck.lua"] = `local skynet = require "skynet"
			skynet.start(function()
				skynet.timeout(1, function()
					require("skynet.memory").current()
					os.execute "while kill -0 $PPID; do sleep 1; done 2>/dev/null >&2"
				end)
			end)`
		for i := 1; i <= 10; i++ {
			content[fmt.Sprint("a_long_name_of_kind", i, ".lua")] = commandService
		}
		page := open(startWithAdmin(t, content), "anyone:secret@")
		page.see("#status", "up ")
		assert.NotEqual(t, "0", page.tile("Messages/s"), "the first reading has rates")
		assert.Contains(t, page.evaluate(`$(".series").getAttribute("points")`), " ", "and a line")

		page.until(`$$("#traffic .node").length >= 11 && $$("#traffic .rate").length >= 15`, "true")
		assert.Equal(t, "0", page.evaluate(`$$("#traffic .rate, #traffic rect").map((e) => e.getBBox()).filter((a, i, all) =>
			all.slice(0, i).some((b) => a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height)).length`))

		// The focus stays on its link, and the rows in their places.
		const order = `$$("tbody a").map((e) => e.textContent)`
		before := page.evaluate(`(window.link = $$("tbody a")[3], link.focus(), ` + order + ")")
		page.refreshed(2)
		assert.Equal(t, "true "+before, page.evaluate(`(document.activeElement == link) + " " + `+order))

		// The node stops tracing after 5 s without a reading, so no rate of a route may span such a gap.
		page.evaluate(`(link.blur(), Object.defineProperty(document, "hidden", { value: true, configurable: true }))`)
		time.Sleep(6 * time.Second)
		page.evaluate(`(new MutationObserver(() => window.drawn ??= !!$("#traffic")).observe($("main"), { subtree: true, childList: true, attributes: true }),
			delete document.hidden)`)
		page.until("window.drawn + ' ' + !!$('#traffic')", "false true")
		page.until(`$$("tbody tr").find((e) => e.firstChild.textContent == "stuck").textContent`, " old")

		const warned = `getComputedStyle($("main")).opacity < 1 && $("#status").getBoundingClientRect().right <= 360 && $("#status").getBoundingClientRect().top >= 0`
		page.do(chromedp.EmulateViewport(360, 700))
		page.evaluate("scrollTo(0, 500)")
		assert.Equal(t, "false", page.evaluate(warned+" || document.documentElement.scrollWidth > 360"))
		page.signal(syscall.SIGSTOP)
		page.see("#status", "does not answer")
		assert.Equal(t, "true", page.evaluate(warned))
		page.signal(syscall.SIGCONT)
		page.see("#status", "up ")
		page.signal(syscall.SIGTERM)
		page.see("#status", "stopping")
		assert.Equal(t, "true", page.evaluate(warned))
	},
}

func TestTheDashboardInABrowser(t *testing.T) {
	t.Parallel()
	browser := openBrowser(t)
	for name, test := range dashboardTests {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// A window of its own is never hidden, and shares no stored password.
			window, closeWindow := chromedp.NewContext(browser, chromedp.WithNewBrowserContext())
			t.Cleanup(closeWindow)
			test(t, func(node adminNode, userinfo ...string) tab {
				page := tab{node, window}
				page.do(chromedp.Navigate("http://" + strings.Join(userinfo, "") + node.address))
				page.evaluate("window.confirm = () => true")
				return page
			})
		})
	}
}
