package test

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const chatFolder = "../examples/chat"

// A chatServer runs in a copy of the example, which a test may edit.
type chatServer struct {
	*process
	folder, address string
}

func startChat(t *testing.T, folder, port string) chatServer {
	t.Helper()
	server := start(t, folder, "--watch", "main.lua", port)
	return chatServer{server, folder, server.await(`Open http://(127.0.0.1:\d+) `)[1]}
}

func editChat(t *testing.T, folder, name, from, to string) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(folder, name))
	require.NoError(t, err)
	require.Contains(t, string(text), from)
	files{name: strings.Replace(string(text), from, to, 1)}.writeTo(t, folder)
}

// seat adds a player who has no page.
func (s chatServer) seat(name, room string) *websocket.Conn {
	s.t.Helper()
	query := url.Values{"name": {name}, "room": {room}}
	connection, _, err := websocket.Dial(patientContext(s.t), "ws://"+s.address+"/chat?"+query.Encode(), nil)
	require.NoError(s.t, err)
	s.t.Cleanup(func() { _ = connection.CloseNow() })
	go func() {
		for err := error(nil); err == nil; { // reading answers the pings
			_, _, err = connection.Read(context.Background())
		}
	}()
	return connection
}

// A chatPlayer is one tab of the browser.
type chatPlayer struct {
	t   *testing.T
	tab context.Context
}

func joinChat(t *testing.T, browser context.Context, address, name, room string) chatPlayer {
	t.Helper()
	tab, closeTab := chromedp.NewContext(browser, chromedp.WithNewWindow(true))
	t.Cleanup(closeTab)
	player := chatPlayer{t, tab}
	player.do(chromedp.Navigate("http://" + address))
	player.joins(name, room)
	return player
}

func (p chatPlayer) do(actions ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	require.NoError(p.t, chromedp.Do(p.tab, actions...))
}

func (p chatPlayer) joins(name, room string) {
	p.t.Helper()
	p.do(chromedp.SetValue(chromedp.CSS("#room"), room), chromedp.SetValue(chromedp.CSS("#name"), name),
		chromedp.SendKeys(chromedp.CSS("#name"), "\r"))
}

func (p chatPlayer) says(text string) {
	p.t.Helper()
	p.do(chromedp.SetValue(chromedp.CSS("#text"), text), chromedp.SendKeys(chromedp.CSS("#text"), "\r"))
}

// sees waits until the page shows text, and returns all that it shows.
func (p chatPlayer) sees(text string) string {
	p.t.Helper()
	script := fmt.Sprintf("document.body.innerText.includes(%q) && document.body.innerText", text)
	shown, err := chromedp.Run(p.tab, chromedp.Poll[string](script, chromedp.WithPollingMutation()))
	require.NoError(p.t, err, "the page does not show %q", text)
	return shown
}

// measure evaluates a script, in which $ finds an element and box its place on the screen.
func (p chatPlayer) measure(script string) float64 {
	p.t.Helper()
	const finders = "(s => document.querySelector(s), s => document.querySelector(s).getBoundingClientRect())"
	number, err := chromedp.Run(p.tab, chromedp.Evaluate[float64]("(($, box) => Number("+script+"))"+finders))
	require.NoError(p.t, err)
	return number
}

// photograph saves a picture of the page, if LUANET_SCREENSHOTS names a folder.
func (p chatPlayer) photograph(name string) {
	if folder := os.Getenv("LUANET_SCREENSHOTS"); folder != "" {
		picture, err := chromedp.Run(p.tab, chromedp.CaptureScreenshot())
		require.NoError(p.t, err)
		require.NoError(p.t, os.WriteFile(filepath.Join(folder, name+".png"), picture, 0o644))
	}
}

// A fadingLink relays connections. Without a signal it drops all that they carry, and tells neither end of a close.
type fadingLink struct {
	address  string
	noSignal atomic.Bool
}

func relayTo(t *testing.T, server string) *fadingLink {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	link, ended := &fadingLink{address: listener.Addr().String()}, t.Context().Done()
	carry := func(to, from net.Conn) {
		buffer := make([]byte, 4096)
		for err := error(nil); err == nil; {
			var size int
			if size, err = from.Read(buffer); link.noSignal.Load() {
				<-ended
				break
			}
			_, _ = to.Write(buffer[:size])
		}
		_ = to.Close()
	}
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			if far, err := net.Dial("tcp", server); err == nil {
				go carry(near, far)
				go carry(far, near)
			}
		}
	}()
	return link
}

func TestChatInABrowser(t *testing.T) {
	browser := openBrowser(t)
	for name, scene := range map[string]func(*testing.T, context.Context){
		"talk": chatTalk, "layout": chatLayout, "errors": chatErrors, "restart": chatRestart, "lost signal": chatLostSignal,
	} {
		t.Run(name, func(t *testing.T) { scene(t, browser) })
	}
}

func chatTalk(t *testing.T, browser context.Context) {
	server := startChat(t, copyOf(t, chatFolder), "0")
	red := joinChat(t, browser, server.address, "red", "garden")
	red.sees("red joined.")
	red.says("anyone here?")
	red.sees("red: anyone here?")

	blue := joinChat(t, browser, server.address, "Red", "garden")
	blue.sees("That name is taken")
	blue.joins("red\u200b", "garden")
	blue.sees("cannot have the character U+200B")
	blue.joins("r\u0435d", "garden")
	blue.sees("keeps to one alphabet")
	blue.joins("<i>blue</i>", "garden")
	blue.sees("red: anyone here?")
	red.sees("2 here: <i>blue</i>, red")
	const markup = `<img src=x onerror="document.title='x'"> & hello`
	blue.says(markup)
	red.sees(markup)
	assert.Zero(t, red.measure(`document.querySelectorAll("img, i").length`), "what players type stays text")

	red.says("rolls a 6")
	red.says("/roll")
	assert.Regexp(t, `red: rolls a 6\nred rolls a [1-6]`, blue.sees("red rolls a"))
	assert.EqualValues(t, 1, blue.measure(`document.querySelectorAll(".roll").length`))
	blue.photograph("talk")

	editChat(t, server.folder, "lualib/rules.lua", "typed --", "typed:upper() --")
	server.await(`reload lualib.rules.lua: \d+ services? took the change`)
	red.says("louder now")
	assert.NotContains(t, blue.sees("LOUDER NOW"), "left.")

	require.NoError(t, chromedp.Cancel(blue.tab))
	assert.Contains(t, red.sees("<i>blue</i> left."), "1 here: red")
	assert.NotContains(t, joinChat(t, browser, server.address, "green", "cellar").sees("green joined."), "anyone here?")
}

func chatLayout(t *testing.T, browser context.Context) {
	server := startChat(t, copyOf(t, chatFolder), "0")
	wide := strings.Repeat("W", 20)
	player := joinChat(t, browser, server.address, wide, wide)
	player.sees("1 here")
	for i := range 38 {
		server.seat(fmt.Sprintf("%.18s%02d", wide, i), wide)
	}
	sara := server.seat("שרה", wide)
	player.sees("40 here")
	saraSays := func(text string) {
		require.NoError(t, sara.Write(t.Context(), websocket.MessageText, []byte(text)))
		player.sees(text)
	}

	for _, width := range []int64{1280, 320} {
		player.do(chromedp.EmulateViewport(width, 600))
		saraSays(fmt.Sprint(width, " apples"))
		assert.Less(t, player.measure(`box("li:last-child .name").right`), player.measure(`box("li:last-child :last-child").left`),
			"the name comes first, and a number after it stays with its words")
		saraSays(fmt.Sprint("مرحبا بكم ", width, "!"))
		assert.EqualValues(t, width, player.measure(`document.documentElement.scrollWidth`))
		assert.EqualValues(t, 600, player.measure(`document.documentElement.scrollHeight`))
		assert.Greater(t, player.measure(`box("#pane").height`), 300.0)
		const newestIsBelowBy = `box("li:last-child").bottom - box("#pane").bottom`
		assert.Negative(t, player.measure(newestIsBelowBy))
		player.photograph(fmt.Sprint("layout-", width))

		reading := player.measure(`($("#pane").scrollTop -= 200, box("li").top)`)
		saraSays(fmt.Sprint(width, strings.Repeat("!", 300)))
		assert.InDelta(t, reading, player.measure(`box("li").top`), 1, "a new line does not move what is being read")
		player.says(fmt.Sprint("back at ", width))
		player.sees(fmt.Sprint("back at ", width))
		assert.Negative(t, player.measure(newestIsBelowBy))
	}
}

func chatErrors(t *testing.T, browser context.Context) {
	folder := copyOf(t, chatFolder)
	editChat(t, folder, "lualib/rules.lua", "typed --", `typed:sub(1, assert(typed ~= "boom", "a slip") and 5) --`)
	editChat(t, folder, "service/room.lua", `announce(name, "joined.")`, `announce(assert(name ~= "Red") and name, "joined.")`)
	server := startChat(t, folder, "0")
	server.seat("blue", "garden") // keeps the room, with any ghost in it

	red := joinChat(t, browser, server.address, "Red", "garden")
	red.sees("The server failed.")
	red.joins("red", "garden")
	red.sees("2 here: blue, red")

	red.says("boom")
	red.sees("The server failed on that line")
	server.await("a slip")
	red.says("ééé")
	server.await("not UTF-8")
	red.says("alive")
	assert.NotContains(t, red.sees("red: alive"), "red left.")
}

func chatRestart(t *testing.T, browser context.Context) {
	port := fmt.Sprint(freePort(t))
	server := startChat(t, copyOf(t, chatFolder), port)
	red := joinChat(t, browser, server.address, "red", "garden")
	red.sees("red joined.")
	red.says("before")
	red.sees("red: before")
	server.signal(os.Interrupt)
	shown := red.sees("The server is stopping. Reconnecting…")
	assert.Contains(t, shown, "red: before\nThe server is about to stop. Goodbye!")
	assert.NotContains(t, shown, "1 here")
	got := server.wait()
	assert.Zero(t, got.status)
	assert.NotContains(t, got.stderr, "traceback")
	assert.NotContains(t, got.stderr, "never ran", "every hook finishes")

	red.says("a draft")
	red.do(chromedp.EmulateViewport(320, 600))
	red.photograph("offline")
	startChat(t, server.folder, port)
	red.sees("1 here: red")
	red.do(chromedp.Click(chromedp.CSS("#send")))
	assert.Contains(t, red.sees("red: a draft"), "red: before")
}

func chatLostSignal(t *testing.T, browser context.Context) {
	folder := copyOf(t, chatFolder)
	editChat(t, folder, "main.lua", "HEARTBEAT <const> = 10 * 100", "HEARTBEAT <const> = 100")
	editChat(t, folder, "index.html", "25_000", "2500")
	server := startChat(t, folder, "0")
	link := relayTo(t, server.address)
	blue := joinChat(t, browser, server.address, "blue", "garden")
	red := joinChat(t, browser, link.address, "red", "garden")
	blue.sees("2 here")
	blue.says("before")
	red.sees("blue: before")

	link.noSignal.Store(true)
	blue.sees("1 here: blue")
	blue.says("meanwhile")
	assert.Contains(t, red.sees("There is no connection. Reconnecting…"), "blue: before")
	link.noSignal.Store(false)
	assert.Equal(t, 1, strings.Count(red.sees("blue: meanwhile"), "blue: before"), "history fills the gap, and repeats nothing")
	red.sees("2 here: blue, red")
}

func TestChatRefusesPagesOfOtherSites(t *testing.T) {
	t.Parallel()
	site := start(t, ".", chatFolder+"/main.lua", "0").await(`Open (http://127.0.0.1:\d+) `)[1]
	options := &websocket.DialOptions{HTTPHeader: http.Header{"Origin": {"http://elsewhere.test"}}}
	_, response, err := websocket.Dial(patientContext(t), site+"/chat?name=a&room=b", options)
	require.Error(t, err)
	assert.Equal(t, http.StatusForbidden, response.StatusCode)
	_, page := fetchPage(t, http.DefaultClient, "GET", site, nil, nil)
	assert.Contains(t, page, "<title>luanet chat</title>")
}

func TestChatPassesItsOwnTests(t *testing.T) {
	t.Parallel()
	assert.Contains(t, succeed(t, chatFolder, "test", "--shuffle", "10").stdout, "12 passed, 0 failed")
}
