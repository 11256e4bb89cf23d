package test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestHTTPServerAnswersGoClient(t *testing.T) {
	withAndWithoutTLS(t, func(t *testing.T, secure bool) {
		server, client, scheme := startWebServer(t, secure)
		base := scheme + announcedAddress(server, "http ")

		response, _ := fetchPage(t, client, "GET", base+"/a%20b?say=h%C3%A9", http.Header{"X-Tag": {"1", "2"}}, nil)
		assert.Equal(t, http.Header{
			"X-Method": {"GET"}, "X-Path": {"/a b"}, "X-Say": {"hé"}, "X-Tag": {"1", "2"}, "Content-Length": {"0"},
		}, response.Header)

		large := strings.Repeat("\x00\xff\r\n", 500_000)
		_, body := fetchPage(t, client, "PUT", base, nil, strings.NewReader(large))
		assert.True(t, body == large, "a body of a stated length")
		_, body = fetchPage(t, client, "POST", base, nil, io.MultiReader(strings.NewReader(large)))
		assert.True(t, body == large, "a chunked body")
		response, body = fetchPage(t, client, "POST", base+"/chunks", nil, strings.NewReader("abcdefgh"))
		assert.Equal(t, []string{"chunked"}, response.TransferEncoding)
		assert.Equal(t, "abcdefgh", body)

		response, body = fetchPage(t, client, "GET", base+"/?say=x%0d%0aSet-Cookie:%20a=1", nil, nil)
		assert.Equal(t, 500, response.StatusCode)
		assert.Empty(t, response.Cookies())
		assert.Contains(t, body, `invalid value for header "x-say": it has a line break`)

		response, _ = fetchPage(t, client, "GET", base, http.Header{"X-Tag": {strings.Repeat("x", 9000)}}, nil)
		assert.Equal(t, 413, response.StatusCode)
		response, _ = fetchPage(t, client, "PUT", base, nil, strings.NewReader(strings.Repeat(large, 3)))
		assert.Equal(t, 413, response.StatusCode)
	})
}

func serveSamples(w http.ResponseWriter, r *http.Request) {
	switch r.URL.Path {
	case "/form":
		_, _ = fmt.Fprint(w, r.PostFormValue("full name"))
	case "/hints":
		w.WriteHeader(http.StatusEarlyHints)
		w.WriteHeader(http.StatusTeapot)
	case "/stream", "/until-closed":
		if r.URL.Path == "/until-closed" {
			w.Header().Set("Transfer-Encoding", "identity")
		}
		for i := range 3 {
			_, _ = fmt.Fprint(w, i)
			w.(http.Flusher).Flush()
		}
		if r.URL.Query().Has("stall") {
			<-r.Context().Done()
		}
	default:
		body, _ := io.ReadAll(r.Body)
		w.Header()["X-Seen"] = append([]string{r.Method, r.URL.RequestURI()}, r.Header["X-Tag"]...)
		_, _ = w.Write(body)
	}
}

func TestHTTPClientAgainstGoServer(t *testing.T) {
	withAndWithoutTLS(t, func(t *testing.T, secure bool) {
		server, credentials := startGoServer(t, secure, serveSamples)
		assert.Equal(t, []string{
			"200\ttrue\tPUT /echo?a=1 x y", "200\ta&b=c d", "200\t200\t", "418\t", "200\t012", "200\t012", "012", "012", "false\ttrue",
		}, runClient(t, credentials, `
			local host, header, large = args[1], {}, ("\0\255\r\n"):rep(500000)
			local status, body = httpc.request("PUT", host, "/echo?a=1", header, { ["x-tag"] = { "x", "y" } }, large)
			print(status, body == large, table.concat(header["x-seen"], " "))
			print(httpc.post(host, "/form", { ["full name"] = "a&b=c d" }, header))
			print(httpc.head(host, "/stream"), httpc.request("HEAD", host, "/form"))
			print(httpc.get(host, "/hints"))
			print(httpc.get(host, "/stream", header))
			print(httpc.get(host, "/until-closed", header))
			for _, path in ipairs { "/stream", "/until-closed" } do
				local whole = ""
				for piece in httpc.request_stream("GET", host, path) do whole = whole .. piece end
				print(whole)
			end
			httpc.timeout = 30
			local ok, cause = pcall(httpc.get, host, "/until-closed?stall")
			print(ok, cause == require("http.sockethelper").socket_error)
			assert(#socket.netstat() == 0, "a connection was left open")`, server.URL))
	})
}

func TestHTTPClientChecksCertificates(t *testing.T) {
	t.Parallel()
	var requests atomic.Int32
	server, credentials := startGoServer(t, true, func(http.ResponseWriter, *http.Request) { requests.Add(1) })
	const get = `print(pcall(httpc.get, args[1], "/")) assert(#socket.netstat() == 0)`

	assert.Regexp(t, `^false\t.*TLS handshake failed: .*unknown authority.*cafile`, runClient(t, nil, get, server.URL)[0])
	byOtherName := strings.Replace(server.URL, "127.0.0.1", "localhost", 1)
	assert.Regexp(t, `^false\t.*certificate is valid for .*not localhost`, runClient(t, credentials, get, byOtherName)[0])
	assert.Regexp(t, `^false\t.*absent.pem: no such file`, runClient(t, files{"luanet.toml": "cafile = 'absent.pem'"}, get, server.URL)[0])
	assert.Zero(t, requests.Load())
	assert.Equal(t, []string{"true\t200\t"}, runClient(t, files{"luanet.toml": "tls_verify = false"}, get, server.URL))
}

func TestHTTPClientRefusesLineBreaks(t *testing.T) {
	t.Parallel()
	var requests atomic.Int32
	server, _ := startGoServer(t, false, func(http.ResponseWriter, *http.Request) { requests.Add(1) })
	got := runClient(t, nil, `
		print(pcall(httpc.get, args[1], "/", nil, { a = "1\r\nb: 2" }))
		print(pcall(httpc.get, args[1], "/ HTTP/1.1\r\nb: 2"))
		print(pcall(websocket.connect, args[1]:gsub("http", "ws"), { ["a\nb"] = "2" }))`, server.URL)
	assert.Regexp(t, `^false\t.*invalid value for header "a"`, got[0])
	assert.Regexp(t, `^false\t.*invalid URL`, got[1])
	assert.Regexp(t, `^false\t.*invalid header name`, got[2])
	assert.Zero(t, requests.Load())
}
