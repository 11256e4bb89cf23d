//go:build unix

package test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const echoLines = `listen(function(fd)
	socket.start(fd)
	for line in function() return socket.readline(fd) or nil end do socket.write(fd, line .. "\n") end
	socket.close(fd)
end)`

func TestPeerThatNeverReadsIsClosedAtTheWriteLimit(t *testing.T) {
	t.Parallel()
	server := start(t, project(t, files{"luanet.toml": `write_limit = "2MB"`, "main.lua": netScript(`listen(function(fd)
		socket.start(fd)
		local written = 0
		while socket.write(fd, ("x"):rep(1 << 20)) do written = written + 1 end
		print("refused", written < 32, (socket.read(fd)))
	end)`)}), "main.lua")
	dialLines(t, announcedAddress(server, ""))
	server.await(`socket \d+ \(127.0.0.1:\d+\) closed: write limit exceeded: more than 2097152 bytes`)
	server.await("refused\ttrue\tfalse\n")
}

func TestRunningOutOfDescriptorsIsSurvived(t *testing.T) {
	t.Parallel()
	cmd := exec.Command("sh", "-c", `ulimit -n 32 && exec "$0" main.lua`, binary)
	cmd.Dir = project(t, files{"main.lua": netScript(echoLines)})
	server := startCommand(t, cmd)
	address := announcedAddress(server, "")
	var clients []*lineClient
	for range 40 {
		clients = append(clients, dialLines(t, address))
	}
	server.await("cannot accept on .*Too many open files")
	for _, client := range clients {
		assert.Equal(t, "hello", client.exchange("hello"))
		require.NoError(t, client.Close())
	}
}

func TestOrderlyStopClosesListenersAndFlushesWrites(t *testing.T) {
	t.Parallel()
	const farewellSize = 20 << 20
	reached, release := make(chan struct{}), make(chan struct{})
	backend, _ := startGoServer(t, false, func(w http.ResponseWriter, r *http.Request) {
		close(reached)
		select {
		case <-release:
			_, _ = io.WriteString(w, "saved")
		case <-r.Context().Done():
		}
	})
	server := start(t, project(t, files{
		"newer.lua": netScript(`luanet.on_stop(function() print "stopping" end)
		local silent, host, port = socket.listen("127.0.0.1", 0)
		socket.start(silent, function() end)
		local channel = require("skynet.socketchannel").channel { host = host, port = port }
		channel:connect(true)
		skynet.dispatch("lua", function() channel:response(function(sock) return true, sock:read() end) end)`),
		"main.lua": netScript(`skynet.send(skynet.newservice "newer", "lua")
		listen(function(fd)
			socket.start(fd)
			luanet.on_stop(function() socket.write(fd, ("x"):rep(tonumber(args[2]))) end)
			socket.write(fd, select(2, httpc.get(args[1], "/")) .. "\n")
			socket.read(fd)
		end)`),
	}), "main.lua", backend.URL, strconv.Itoa(farewellSize))
	address := announcedAddress(server, "")
	client := dialLines(t, address)
	<-reached
	server.signal(syscall.SIGTERM)
	server.await("stopping")
	_, err := net.Dial("tcp", address)
	assert.ErrorIs(t, err, syscall.ECONNREFUSED)
	close(release)
	assert.Equal(t, "saved", client.hear(), "the stop waits for a request that has gone out")
	assert.Equal(t, farewellSize, len(client.hearRest()))
	assert.Zero(t, server.wait().status, "the stop waits for neither a read nor a pushed reply")
}

func TestStandardInputIsASocket(t *testing.T) {
	t.Parallel()
	cmd := exec.Command(binary, "main.lua")
	cmd.Stdin, cmd.Dir = strings.NewReader("one\ntwo"), project(t, files{"main.lua": netScript(`
		local input = socket.stdin()
		print(socket.readline(input), socket.readline(input))
		luanet.stop()`)})
	assert.Equal(t, "one\tfalse\ttwo\n", startCommand(t, cmd).wait().stdout)
}

func TestReloadKeepsConnections(t *testing.T) {
	t.Parallel()
	source := func(version string) files {
		return files{"talker.lua": `
			local skynet, socket = require "skynet", require "skynet.socket"
			local heard = 0
			local function answer(line)
				heard = heard + 1
				return "` + version + ` " .. line .. " " .. heard
			end
			local function serve(fd)
				socket.start(fd)
				socket.write(fd, "welcome to ` + version + `\n")
				for line in function() return socket.readline(fd) or nil end do socket.write(fd, answer(line) .. "\n") end
				socket.close(fd)
			end
			skynet.start(function()
				local listener, _, port = socket.listen("127.0.0.1", 0)
				socket.start(listener, serve)
				print("talker port " .. port)
			end)`}
	}
	folder := project(t, files{"main.lua": netScript(`skynet.newservice "talker"
		listen(function(fd) socket.write(socket.start(fd), ("%s %s\n"):format(luanet.reload "talker", "reloaded")) end)`)})
	source("old").writeTo(t, folder)
	server := start(t, folder, "main.lua")
	address := announcedAddress(server, "talker ")
	clients := make([]*lineClient, 50)
	for i := range clients {
		clients[i] = dialLines(t, address)
		require.Equal(t, "welcome to old", clients[i].hear())
		require.Equal(t, fmt.Sprint("old hello ", i+1), clients[i].exchange("hello"))
		_, err := io.WriteString(clients[i], "half a ")
		require.NoError(t, err)
	}
	source("new").writeTo(t, folder)
	require.Equal(t, "1 reloaded", dialLines(t, announcedAddress(server, `\n`)).hear(), server.transcript())
	for i, client := range clients {
		assert.Equal(t, fmt.Sprint("new half a line ", len(clients)+i+1), client.exchange("line"))
	}
	assert.Equal(t, "welcome to new", dialLines(t, address).hear())
}
