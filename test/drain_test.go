//go:build unix

package test

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDrainServesItsClientsUntilTheyLeave(t *testing.T) {
	t.Parallel()
	for ending, wait := range map[string]string{"the client leaves": "1h", "the time is up": "1", "a signal comes": "1h"} {
		t.Run(ending, func(t *testing.T) {
			t.Parallel()
			folder := project(t, files{
				"lobby.lua": netScript(`luanet.on_stop(function() print "stop" end)`),
				"main.lua": netScript(`skynet.newservice "lobby"
					print(luanet.stopping())
					luanet.on_drain(function()
						skynet.sleep(2)
						luanet.on_drain(function() print "drained" end)
						print(luanet.stopping())
					end)` + echoLines),
			})
			server := start(t, folder, "--admin", "127.0.0.1:0", "main.lua")
			admin, address := adminAddress(server), announcedAddress(server, "")
			client := dialLines(t, address)
			require.Equal(t, "before", client.exchange("before"))
			drain := start(t, folder, "drain", "--admin", admin, "--wait", wait)
			server.await("drained")
			if wait == "1h" {
				health, _ := fetchPage(t, http.DefaultClient, http.MethodGet, "http://"+admin+"/healthz", nil, nil)
				assert.Equal(t, http.StatusServiceUnavailable, health.StatusCode)
				_, err := net.Dial("tcp", address)
				assert.ErrorIs(t, err, syscall.ECONNREFUSED)
				assert.Equal(t, "during", client.exchange("during"))
				assert.NotContains(t, server.stdout.String(), "stop")
			}
			switch ending {
			case "the client leaves":
				require.NoError(t, client.Close())
			case "a signal comes":
				server.signal(syscall.SIGTERM)
			}
			assert.Equal(t, result{0, "the node has stopped\n", ""}, drain.wait())
			assert.Regexp(t, `^false\nport \d+\ntrue\ndrained\nstop\n$`, server.wait().stdout)
		})
	}
}

func TestAStopSendsWebSocketClientsAway(t *testing.T) {
	t.Parallel()
	server := start(t, project(t, files{"main.lua": netScript(`listen(function(fd)
		websocket.accept(fd, { handshake = function()
			luanet.on_stop(function() websocket.write(fd, "saved") end)
			luanet.stop()
		end })
	end)`)}), "main.lua")
	ctx := patientContext(t)
	client, _, err := websocket.Dial(ctx, "ws://"+announcedAddress(server, ""), nil) //nolint:bodyclose // the connection owns it
	require.NoError(t, err)
	_, message, err := client.Read(ctx)
	require.NoError(t, err)
	assert.Equal(t, "saved", string(message))
	_, _, err = client.Read(ctx)
	assert.Equal(t, websocket.StatusGoingAway, websocket.CloseStatus(err))
}

// A shop's agent acknowledges purchases from memory, and saves them when its player leaves or the node stops.
var shop = files{
	"main.lua": netScript(`socket.start(socket.listen("127.0.0.1", tonumber(skynet.getenv "port")), function(fd)
		skynet.send(skynet.newservice "agent", "lua", fd)
	end)
	print "open"`),
	"agent.lua": netScript(`local player, bought = nil, 0
		local function save()
			local count = bought
			bought = 0
			if count > 0 then skynet.call(skynet.uniqueservice "db", "lua", player, count) end
		end
		luanet.on_stop(save)
		skynet.dispatch("lua", function(_, _, fd)
			socket.start(fd)
			for line in function() return socket.readline(fd) or nil end do
				player, bought = line, bought + 1
				socket.write(fd, "ok\n")
			end
			save()
			skynet.exit()
		end)`),
	"db.lua": netScript(`local kept = {}
		local redis = require("skynet.db.redis").connect { host = "127.0.0.1", port = tonumber(skynet.getenv "redis"), auth = "secret" }
		luanet.on_stop(function() for player, count in pairs(kept) do redis:incrby(player, count) end end)
		skynet.dispatch("lua", function(_, _, player, count)
			skynet.sleep(2)
			kept[player] = (kept[player] or 0) + count
			skynet.ret()
		end)`),
}

// buy makes up to so many purchases on one connection, and returns how many were acknowledged.
func buy(conn net.Conn, player string, most int, over *atomic.Bool) (acknowledged int) {
	defer func() { _ = conn.Close() }()
	for answers := bufio.NewScanner(conn); acknowledged < most && !over.Load(); acknowledged++ {
		if _, err := fmt.Fprintln(conn, player); err != nil || !answers.Scan() {
			break
		}
		time.Sleep(2 * time.Millisecond)
	}
	return acknowledged
}

func TestNoPurchaseIsLostWhileANodeIsReplaced(t *testing.T) {
	t.Parallel()
	d, port := newRedis(t), strconv.Itoa(freePort(t))
	d.start()
	folder := project(t, shop)
	files{"luanet.toml": fmt.Sprintf("reuse_port = true\nadmin = '127.0.0.1:0'\n[env]\nport = %s\nredis = %s", port, d.port)}.writeTo(t, folder)
	old := start(t, folder, "main.lua")
	old.await("open")

	var over atomic.Bool
	var players sync.WaitGroup
	defer players.Wait()
	defer over.Store(true)
	acknowledged := make([]atomic.Int64, 20)
	for i := range acknowledged {
		players.Go(func() {
			// Half of them come and go, and half stay until they are sent away.
			for most := []int{10, 1 << 30}[i%2]; !over.Load(); {
				conn, err := net.Dial("tcp", "127.0.0.1:"+port)
				if !assert.NoError(t, err) {
					return
				}
				count := buy(conn, fmt.Sprint("player", i), most, &over)
				assert.True(t, count > 0 || over.Load(), "a connection was not served")
				acknowledged[i].Add(int64(count))
			}
		})
	}
	require.Eventually(t, func() bool { return acknowledged[0].Load() > 0 }, patience, time.Millisecond)
	next := start(t, folder, "main.lua")
	next.await("open")
	succeed(t, folder, "drain", "--admin", adminAddress(old), "--wait", "1")
	assert.Zero(t, old.wait().status)
	before := acknowledged[0].Load()
	require.Eventually(t, func() bool { return acknowledged[0].Load() > before }, patience, time.Millisecond)
	over.Store(true)
	players.Wait()
	succeed(t, folder, "stop", "--admin", adminAddress(next))

	store := redis.NewClient(&redis.Options{Addr: "127.0.0.1:" + d.port, Password: "secret"})
	defer func() { _ = store.Close() }()
	for i := range acknowledged {
		saved, err := store.Get(t.Context(), fmt.Sprint("player", i)).Int64()
		require.NoError(t, err)
		assert.Equal(t, acknowledged[i].Load(), saved, "player %d", i)
	}
}
