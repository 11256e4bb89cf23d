package test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const chatFolder = "../examples/chat"

// A chatPlayer is one tab of the browser.
type chatPlayer struct {
	t   *testing.T
	tab context.Context
}

func joinChat(t *testing.T, browser context.Context, url, name, room string) chatPlayer {
	t.Helper()
	tab, closeTab := chromedp.NewContext(browser, chromedp.WithNewWindow(true))
	t.Cleanup(closeTab)
	require.NoError(t, chromedp.Do(tab, chromedp.Navigate(url),
		chromedp.SetValue(chromedp.CSS("#room"), room), chromedp.SendKeys(chromedp.CSS("#name"), name+"\r")))
	return chatPlayer{t, tab}
}

func (p chatPlayer) says(text string) {
	p.t.Helper()
	require.NoError(p.t, chromedp.Do(p.tab, chromedp.SendKeys(chromedp.CSS("#text"), text+"\r")))
}

// sees waits until the page shows text, and returns all that it shows.
func (p chatPlayer) sees(text string) string {
	p.t.Helper()
	script := fmt.Sprintf("document.body.innerText.includes(%q) && document.body.innerText", text)
	shown, err := chromedp.Run(p.tab, chromedp.Poll[string](script, chromedp.WithPollingMutation()))
	require.NoError(p.t, err, "the page does not show %q", text)
	return shown
}

// TestChatInABrowser saves a picture of the page to the file that LUANET_SCREENSHOT names.
func TestChatInABrowser(t *testing.T) {
	browser := openBrowser(t)
	folder := copyOf(t, chatFolder)
	server := start(t, folder, "--watch", "main.lua", "0")
	url := server.await(`Open (http://127.0.0.1:\d+) `)[1]

	red := joinChat(t, browser, url, "red", "garden")
	red.sees("red joined.")
	red.says("anyone here?")
	blue := joinChat(t, browser, url, "<i>blue</i>", "garden")
	blue.sees("anyone here?")
	red.sees("Here: <i>blue</i>, red")
	const markup = `<img src=x onerror="document.title='x'"> & hello`
	blue.says(markup)
	red.sees(markup)
	elements, err := chromedp.Run(red.tab, chromedp.Evaluate[int](`document.querySelectorAll("img, i").length`))
	require.NoError(t, err)
	assert.Zero(t, elements, "what players type stays text")

	joinChat(t, browser, url, "red", "garden").sees("That name is taken")
	assert.NotContains(t, joinChat(t, browser, url, "green", "cellar").sees("green joined."), "anyone here?")

	rules, err := os.ReadFile(filepath.Join(folder, "lualib/rules.lua"))
	require.NoError(t, err)
	files{"lualib/rules.lua": strings.Replace(string(rules), "return typed --", "return typed:upper() --", 1)}.writeTo(t, folder)
	server.await(`reload lualib.rules.lua: \d+ services took the change`)
	red.says("louder now")
	assert.NotContains(t, blue.sees("LOUDER NOW"), "left.")

	if path := os.Getenv("LUANET_SCREENSHOT"); path != "" {
		picture, err := chromedp.Run(red.tab, chromedp.CaptureScreenshot())
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(path, picture, 0o644))
	}
	require.NoError(t, chromedp.Cancel(blue.tab))
	red.sees("<i>blue</i> left.")
	server.signal(os.Interrupt)
	red.sees("The server is stopping.")
	got := server.wait()
	assert.Zero(t, got.status)
	assert.NotContains(t, got.stderr, "traceback")
}

func TestChatRefusesPagesOfOtherSites(t *testing.T) {
	t.Parallel()
	url := start(t, ".", chatFolder+"/main.lua", "0").await(`Open (http://127.0.0.1:\d+) `)[1]
	options := &websocket.DialOptions{HTTPHeader: http.Header{"Origin": {"http://elsewhere.test"}}}
	_, response, err := websocket.Dial(patientContext(t), url+"/chat?name=a&room=b", options)
	require.Error(t, err)
	assert.Equal(t, http.StatusForbidden, response.StatusCode)
	_, page := fetchPage(t, http.DefaultClient, "GET", url, nil, nil)
	assert.Contains(t, page, "<title>luanet chat</title>")
}

func TestChatPassesItsOwnTests(t *testing.T) {
	t.Parallel()
	assert.Contains(t, succeed(t, chatFolder, "test", "--shuffle", "10").stdout, "6 passed, 0 failed")
}
