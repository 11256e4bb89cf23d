package test

import (
	"bufio"
	"context"
	"crypto/x509"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// netScript wraps the body of a start function, with the usual modules at hand.
func netScript(body string) string {
	return `local skynet, socket, luanet = require "skynet", require "skynet.socket", require "luanet"
local httpc, websocket = require "http.httpc", require "http.websocket"
local args = { ... }
local function listen(serve)
	local listener, _, port = socket.listen("127.0.0.1", 0)
	socket.start(listener, serve)
	print("port " .. port)
end
skynet.start(function()
` + body + "\nend)"
}

// runClient runs a body to its end, and returns the lines that it printed.
func runClient(t *testing.T, beside files, body string, args ...string) []string {
	t.Helper()
	folder := project(t, beside)
	files{"client.lua": netScript(body + "\nluanet.stop()")}.writeTo(t, folder)
	return lines(succeed(t, folder, append([]string{"client.lua"}, args...)...).stdout)
}

// announcedAddress waits until a program has printed "port N" after the prefix.
func announcedAddress(p *process, prefix string) string {
	p.t.Helper()
	return "127.0.0.1:" + p.await(prefix + `port (\d+)\n`)[1]
}

func patientContext(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	return ctx
}

// A lineClient is a TCP connection that closes with its test.
type lineClient struct {
	net.Conn
	t     *testing.T
	input *bufio.Reader
}

func dialLines(t *testing.T, address string) *lineClient {
	t.Helper()
	conn, err := net.Dial("tcp", address)
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	require.NoError(t, conn.SetDeadline(time.Now().Add(patience)))
	return &lineClient{conn, t, bufio.NewReaderSize(conn, 256)}
}

func (c *lineClient) say(line string) {
	c.t.Helper()
	_, err := io.WriteString(c.Conn, line+"\n")
	require.NoError(c.t, err)
}

func (c *lineClient) hear() string {
	c.t.Helper()
	line, err := c.input.ReadString('\n')
	require.NoError(c.t, err)
	return strings.TrimSuffix(line, "\n")
}

func (c *lineClient) exchange(line string) string {
	c.t.Helper()
	c.say(line)
	return c.hear()
}

func (c *lineClient) hearRest() string {
	c.t.Helper()
	rest, err := io.ReadAll(c.input)
	require.NoError(c.t, err)
	return string(rest)
}

// startGoServer returns a server, and the files with which luanet trusts its certificate or uses it as its own.
func startGoServer(t *testing.T, secure bool, handler http.HandlerFunc) (*httptest.Server, files) {
	t.Helper()
	server := httptest.NewUnstartedServer(handler)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	t.Cleanup(server.Close)
	if !secure {
		server.Start()
		return server, files{}
	}
	server.StartTLS()
	key, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	require.NoError(t, err)
	return server, files{
		"cert.pem":    string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})),
		"key.pem":     string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})),
		"luanet.toml": "certfile = 'cert.pem'\nkeyfile = 'key.pem'\ncafile = 'cert.pem'\n",
	}
}

// startWebServer runs testdata/web, and returns a client that trusts it and its scheme.
func startWebServer(t *testing.T, secure bool) (*process, *http.Client, string) {
	t.Helper()
	lender, credentials := startGoServer(t, secure, nil)
	folder := copyOf(t, "testdata/web")
	credentials.writeTo(t, folder)
	if secure {
		return start(t, ".", filepath.Join(folder, "server.lua"), "tls"), lender.Client(), "https://"
	}
	return start(t, folder, "server.lua"), lender.Client(), "http://"
}

func withAndWithoutTLS(t *testing.T, test func(t *testing.T, secure bool)) {
	t.Parallel()
	t.Run("plain", func(t *testing.T) { test(t, false) })
	t.Run("TLS", func(t *testing.T) { test(t, true) })
}

// fetchPage sends a request, and returns the response with its body read.
func fetchPage(t *testing.T, client *http.Client, method, url string, header http.Header, body io.Reader) (*http.Response, string) {
	t.Helper()
	request, err := http.NewRequestWithContext(patientContext(t), method, url, body)
	require.NoError(t, err)
	request.Header = header
	response, err := client.Do(request)
	require.NoError(t, err)
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return response, string(text)
}
