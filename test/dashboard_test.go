package test

import (
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheDashboardInABrowser(t *testing.T) {
	t.Parallel()
	tab := openBrowser(t)
	node := startAdmin(t, "")
	evaluate := func(script string) string {
		t.Helper()
		text, err := chromedp.Run(tab, chromedp.Evaluate[string]("String("+script+")"))
		require.NoError(t, err)
		return text
	}
	see := func(selector, text string) {
		t.Helper()
		for deadline := time.Now().Add(patience); ; time.Sleep(20 * time.Millisecond) {
			if shown := evaluate("document.querySelector(`" + selector + "`)?.textContent"); strings.Contains(shown, text) || time.Now().After(deadline) {
				require.Contains(t, shown, text)
				return
			}
		}
	}
	click := func(selector string) { evaluate("document.querySelector(`" + selector + "`).click()") }

	require.NoError(t, chromedp.Do(tab, chromedp.Navigate("http://"+node.address)))
	see("tbody", hostileName)
	see("#traffic", "store")
	assert.Equal(t, "0 3", evaluate(`document.images.length + " " + document.querySelectorAll("polyline").length`))
	click("th button")
	assert.Equal(t, hostileName, evaluate(`document.querySelector("td").textContent`))

	click(`td a[href="#/group/worker"]`)
	see("tbody", node.worker)
	click(`td a[href$="` + node.worker[1:] + `"]`)
	see("#tasks", "(store)")
	see("#tasks", "worker.lua:9")
	see("#errors", "worker.lua:4: boom")
	files{"worker.lua": strings.Replace(commandService, "boom", "bang", 1)}.writeTo(t, node.folder)
	click("#reload")
	see("#outcome", "2 services took the change")
	see("#code", "worker.lua, version 2")

	files{"worker.lua": strings.Replace(commandService, "function CMD.ask(name, ...)", "function CMD.ask(name, ...) CMD.spin()", 1)}.writeTo(t, node.folder)
	click("#reload")
	see("#tasks", "Running now")
	click("#interrupt")
	see("#errors", "interrupted")

	click(`nav a[href="#/profile"]`)
	see("#flame", "Record")
	click("#record")
	see("#flame", "service worker")
	see("tbody", "worker.lua:7")

	evaluate(`(window.confirm = () => true, location.hash = "#/service/` + node.worker + `")`)
	see("#tasks", "Running now")
	click("#kill")
	see("#outcome", "killed service")
}
