package test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func dialWebSocket(t *testing.T, client *http.Client, url string) *websocket.Conn {
	t.Helper()
	conn, _, err := websocket.Dial(patientContext(t), url, &websocket.DialOptions{HTTPClient: client})
	require.NoError(t, err)
	conn.SetReadLimit(-1)
	t.Cleanup(func() { _ = conn.CloseNow() })
	return conn
}

func TestWebSocketServerAnswersAnotherLibrary(t *testing.T) {
	withAndWithoutTLS(t, func(t *testing.T, secure bool) {
		ctx := patientContext(t)
		server, client, scheme := startWebServer(t, secure)
		direct, upgraded := scheme+announcedAddress(server, "websocket "), scheme+announcedAddress(server, "http ")
		for _, url := range []string{direct, upgraded} {
			conn := dialWebSocket(t, client, url)
			for _, size := range []int{0, 125, 126, 65536, 256 << 10} {
				text := strings.Repeat("\xfe", size)
				fragments, err := conn.Writer(ctx, websocket.MessageBinary)
				require.NoError(t, err)
				for _, half := range []string{text[:size/2], text[size/2:]} {
					_, err = fragments.Write([]byte(half))
					require.NoError(t, err)
				}
				require.NoError(t, fragments.Close())
				kind, echoed, err := conn.Read(ctx)
				require.NoError(t, err)
				assert.True(t, kind == websocket.MessageBinary && string(echoed) == text, "%d bytes", size)
			}
			require.NoError(t, conn.Write(ctx, websocket.MessageText, []byte("leave")))
			_, _, err := conn.Read(ctx)
			var farewell websocket.CloseError
			require.ErrorAs(t, err, &farewell)
			assert.Equal(t, websocket.CloseError{Code: 4000, Reason: strings.Repeat("é", 61)}, farewell)
		}

		conn := dialWebSocket(t, client, direct)
		conn.CloseRead(ctx)
		require.NoError(t, conn.Ping(ctx))
		_ = conn.Close(websocket.StatusGoingAway, "bye") // as in skynet, the answer has no code, which this library reports
		server.await("closed\t1001\tbye\n")

		_ = dialWebSocket(t, client, direct).Write(ctx, websocket.MessageText, make([]byte, 256<<10+1)) // it may be cut off
		server.await("accept\tfalse\tpayload_len is too large")
	})
}

func TestWebSocketClientAgainstAnotherLibrary(t *testing.T) {
	withAndWithoutTLS(t, func(t *testing.T, secure bool) {
		ctx, closed := patientContext(t), make(chan error, 1)
		server, credentials := startGoServer(t, secure, func(w http.ResponseWriter, r *http.Request) {
			conn, err := websocket.Accept(w, r, nil)
			if err != nil {
				return
			}
			conn.SetReadLimit(-1)
			kind, data := websocket.MessageText, []byte(r.URL.RequestURI()+" "+r.Header.Get("X-Player"))
			for err == nil && string(data) != "leave" {
				if err = conn.Write(ctx, kind, data); err == nil {
					kind, data, err = conn.Read(ctx)
				}
			}
			_ = conn.Close(4001, "as you wish") // the client's output shows what came of it
			closed <- err
		})
		assert.Equal(t, []string{"/room?n=1 ada", "true", "false\tas you wish\ttrue"}, runClient(t, credentials, `
			local id = websocket.connect(args[1]:gsub("http", "ws") .. "/room?n=1", { ["X-Player"] = "ada" }, 6000)
			print(websocket.read(id))
			local large = ("\1\2\3"):rep(200000)
			websocket.ping(id)
			websocket.write(id, large, "binary")
			print(websocket.read(id) == large)
			websocket.write(id, "leave")
			local message, farewell = websocket.read(id)
			print(message, farewell:sub(3), websocket.is_close(id))`, server.URL))
		assert.NoError(t, <-closed)
	})
}
