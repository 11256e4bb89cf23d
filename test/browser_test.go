package test

import (
	"context"
	"testing"

	"luanet/test/installed"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"
)

// openBrowser starts a headless Chromium that can reach only loopback.
func openBrowser(t *testing.T) context.Context {
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(installed.Program(t, "chromium", "chromium-browser", "google-chrome")), chromedp.WindowSize(1280, 800),
		chromedp.WSURLReadTimeout(patience), chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	limited, cancel := context.WithTimeout(context.Background(), 2*patience)
	t.Cleanup(cancel)
	allocator, quit := chromedp.NewExecAllocator(limited, options...)
	t.Cleanup(quit)
	browser, closeBrowser := chromedp.NewContext(allocator)
	t.Cleanup(closeBrowser)
	require.NoError(t, chromedp.Do(browser))
	return browser
}
