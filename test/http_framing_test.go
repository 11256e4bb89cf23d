package test

import (
	"bufio"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// inBothModes runs body with the modules lenient and then strict, and checks the one line that it prints for each case.
func inBothModes(t *testing.T, cases [][3]string, body string) {
	t.Helper()
	inputs := files{}
	for i, each := range cases {
		inputs["case"+strconv.Itoa(i+1)] = each[0]
	}
	got := runClient(t, inputs, `local httpd = require "http.httpd"
		local function try(text) `+body+` end
		for i = 1, `+strconv.Itoa(len(cases))+` do
			for _, strict in ipairs { false, true } do
				httpd.strict, websocket.strict = strict, strict
				try(io.open("case" .. i, "rb"):read "a")
			end
		end`)
	require.Len(t, got, 2*len(cases))
	for i, each := range cases {
		assert.Equal(t, each[1], got[2*i], "%q", each[0])
		if each[2] == asLenient {
			each[2] = each[1]
		}
		assert.Equal(t, each[2], got[2*i+1], "%q when strict", each[0])
	}
}

const asLenient = "as when lenient"

func TestHTTPRequestsEndWhereRFC9112Says(t *testing.T) {
	t.Parallel()
	const get, post, next = "GET /a HTTP/1.1\r\nHost: x\r\n", "POST /a HTTP/1.1\r\nHost: x\r\n", "GET /b HTTP/1.1\r\nHost: x\r\n\r\n"
	const chunks = "Transfer-Encoding: chunked\r\n\r\n2;e=1\r\nhi\r\n0\r\n\r\n"
	inBothModes(t, [][3]string{
		{get + "\r\n" + next, "/a() /b()", asLenient},
		{get + "\r\nGET /b HT|TP/1.1\r\nHost: x\r\n\r\n", "/a() /b()", asLenient},
		{post + "\r\n" + next, "/a() /b()", asLenient},
		{post + "Content-Length: 2\r\n\r\nhi\r\n" + next, "/a(hi) /b()", asLenient},
		{post + chunks + next, "/a(hi) /b()", asLenient},
		{post + "\r\na=1", "/a(a=1)", "/a()"},
		{post + "Content-Length : 2\r\n\r\nhi", "400", asLenient},
		{get + "Token : 2\r\n\r\n", "/a()", "400"},
		{get + "Long: a\r\n b\r\n\r\n", "/a()", "400"},
		{get + "Host: y\r\n\r\n", "/a()", "400"},
		{"GET /a HTTP/1.1\r\n\r\n", "/a()", "400"},
		{"GET /a HTTP/1.0\r\n\r\n", "/a()", asLenient},
		{"GET /a b HTTP/1.1\r\nHost: x\r\n\r\n", "/a b()", "400"},
		{"hello\r\n\r\n", "", "400"},
		{post + "Content-Length: 1\r\n" + chunks + next, "/a(hi)", "400"},
		{"POST /a HTTP/1.0\r\n" + chunks, "/a(hi)", "400"},
		{post + "Transfer-Encoding: identity\r\n\r\n", "/a()", "501"},
		{post + "Transfer-Encoding: chunked\r\n\r\nzz\r\n", "413", "400"},
		{post + "Transfer-Encoding: chunked\r\n\r\nffff\r\n", "413", asLenient},
	}, `local pieces, seen = text:gmatch "[^|]+", {}
		local function read() return pieces() or error "the end" end
		repeat
			local status, url, _, _, body = httpd.read_request(read, 100)
			seen[#seen + 1] = status == 200 and ("%s(%s)"):format(url, body) or status
		until status ~= 200
		print(table.concat(seen, " "))`)
}

func TestHTTPResponsesWithoutABody(t *testing.T) {
	t.Parallel()
	inBothModes(t, [][3]string{
		{`204, ""`, "|", asLenient},
		{`204, "text", { ["Content-Length"] = 4 }`, "|", asLenient},
		{`304, "text"`, "|", asLenient},
		{`304, "", { ["content-length"] = 4 }`, "content-length: 4||", asLenient},
		{`200, "text", nil, "HEAD"`, "content-length: 4||", asLenient},
		{`200, error, nil, "HEAD"`, "transfer-encoding: chunked||", asLenient},
		{`200, nil, nil, "HEAD"`, "|", asLenient},
		{`200, "", { ["content-length"] = 9 }, "HEAD"`, "content-length: 9||", asLenient},
		{`200, "", { ["content-length"] = 9 }, "GET"`, "content-length: 0||", asLenient},
		{`200, "", { ["content-length"] = 9 }`, "content-length: 0||", "content-length: 9||"},
		{`200, "text", nil, "GET"`, "content-length: 4||text", asLenient},
		{`404`, "|", "content-length: 0||"},
	}, `local written = ""
		assert(httpd.write_response(function(data) written = written .. data end, load("return " .. text)()))
		print((written:gsub("^.-\r\n", ""):gsub("\r\n", "|")))`)
}

func TestHTTPPipelineSurvivesANewReadFunction(t *testing.T) {
	withAndWithoutTLS(t, func(t *testing.T, secure bool) {
		lender, credentials := startGoServer(t, secure, nil)
		credentials["main.lua"] = netScript(`
			local httpd, io = require "http.httpd", require(args[1] == "true" and "http.tlshelper" or "http.sockethelper")
			listen(function(fd)
				socket.start(fd)
				local session = io.newtls and io.newtls("server", io.server_context())
				if session then io.init_responsefunc(fd, session)() end
				repeat
					local status, url, _, _, body = httpd.read_request(io.readfunc(fd, session))
				until not (status and httpd.write_response(io.writefunc(fd, session), status, url .. body))
			end)`)
		var conn net.Conn = dialLines(t, announcedAddress(start(t, project(t, credentials), "main.lua", strconv.FormatBool(secure)), ""))
		if secure {
			config := lender.Client().Transport.(*http.Transport).TLSClientConfig.Clone()
			config.ServerName = "127.0.0.1"
			conn = tls.Client(conn, config)
		}
		const pairs = 500
		_, err := io.WriteString(conn, strings.Repeat("GET /a HTTP/1.1\r\n\r\nPUT /b HTTP/1.1\r\nContent-Length: 2\r\n\r\nhi", pairs))
		require.NoError(t, err)
		input, bodies := bufio.NewReader(conn), &strings.Builder{}
		for range 2 * pairs {
			response, err := http.ReadResponse(input, nil)
			require.NoError(t, err)
			_, err = io.Copy(bodies, response.Body)
			require.NoError(t, err)
			require.NoError(t, response.Body.Close())
		}
		assert.Equal(t, strings.Repeat("/a/bhi", pairs), bodies.String())
	})
}

func TestHTTPClientRefusesABodyThatIsCutShort(t *testing.T) {
	withAndWithoutTLS(t, func(t *testing.T, secure bool) {
		server, credentials := startGoServer(t, secure, func(w http.ResponseWriter, r *http.Request) {
			conn, _, err := http.NewResponseController(w).Hijack()
			if !assert.NoError(t, err) {
				return
			}
			_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\n\r\nhalf") // the client's output shows what came of it
			if secured, ok := conn.(*tls.Conn); ok && r.URL.Path != "/orderly" {
				conn = secured.NetConn()
			}
			if r.URL.Path == "/reset" {
				assert.NoError(t, conn.(*net.TCPConn).SetLinger(0))
			}
			assert.NoError(t, conn.Close())
		})
		const whole, cut = "half\thalf", "cut\tcut"
		abrupt := map[bool]string{false: whole, true: cut}[secure]
		assert.Equal(t, []string{whole, whole, cut, whole, abrupt, cut}, runClient(t, credentials, `
			local function get(path) return select(2, httpc.get(args[1], path)) end
			local function stream(path)
				local body = ""
				for piece in httpc.request_stream("GET", args[1], path) do body = body .. piece end
				return body
			end
			local function show(ok, result) return ok and result or result == require("http.sockethelper").socket_error and "cut" end
			for _, strict in ipairs { false, true } do
				httpc.strict = strict
				for _, path in ipairs { "/orderly", "/abrupt", "/reset" } do print(show(pcall(get, path)), show(pcall(stream, path))) end
			end
			assert(#socket.netstat() == 0, "a connection was left open")`, server.URL))
	})
}
