package test

import (
	"io"
	"net"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAClientScriptTalksToAServer(t *testing.T) {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		if conn, err := listener.Accept(); err == nil {
			request, _ := io.ReadAll(conn)
			_, _ = io.WriteString(conn, strings.Repeat(string(request), 1000))
			_ = conn.Close()
		}
	}()

	cmd := exec.Command(binary, "client.lua", strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
	cmd.Stdin = strings.NewReader("one\r\n\ntwo")
	cmd.Dir = project(t, files{"client.lua": `
		local socket, crypt = require "client.socket", require "client.crypt"
		local function poll(read, ...)
			while true do
				local text = read(...)
				if text then return text end
				socket.usleep(100)
			end
		end
		local id = socket.connect("127.0.0.1", ...)
		print(select("#", socket.recv(id)))
		for _ = 1, 3 do socket.send(id, crypt.hexencode(poll(socket.readstdin)) .. ";") end
		print(socket.readstdin(), pcall(socket.shutdown, id, "wx"))
		socket.shutdown(id, "w")
		local reply = ""
		repeat
			local part = poll(socket.recv, id)
			assert(#part <= 4096)
			reply = reply .. part
		until part == ""
		print(#reply, reply:sub(1, 15))
		socket.close(id)
		print(pcall(socket.send, id, "x"))
		print(pcall(socket.connect, "127.0.0.1", -1))`})
	got := startCommand(t, cmd).wait()
	require.Zero(t, got.status, got.stderr)
	assert.Regexp(t, "^0\nnil\tfalse\tInvalid mode x\n15000\t6f6e65;;74776f;\n"+
		"false\tsocket error: Bad file descriptor\nfalse\tConnect 127.0.0.1 -1 failed: .*invalid port\n$", got.stdout)
}
