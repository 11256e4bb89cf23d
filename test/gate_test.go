package test

import (
	"fmt"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// gateReceiver checks that numbered packets come in order. It stands still at the first until a file appears.
const gateReceiver = `local received, longest = 0, 0
	local function receive(fd, text)
		if text == "ping" then return socket.write(fd, "pong\n") end
		if received == 0 then
			print "stuck"
			repeat os.execute "sleep 0.01" until io.open "go"
		end
		received, longest = received + 1, math.max(longest, skynet.mqlen())
		assert(tonumber(text) == received)
	end
	local function report() print("received", received, "bounded", longest <= 520) end
`

func TestAGateHoldsBackOnlyTheClientWhoseAgentIsBehind(t *testing.T) {
	t.Parallel()
	const packets = 50000
	for name, c := range map[string]struct{ settings, route string }{
		"agent":              {"", "forward"},
		"agent with a limit": {"mailbox_limit = 100", "forward"},
		"watchdog":           {"mailbox_limit = 100", "accept"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			folder := project(t, files{
				"luanet.toml": c.settings,
				"agent.lua": netScript(gateReceiver + `skynet.dispatch("lua", report)
					skynet.register_protocol { name = "client", id = skynet.PTYPE_CLIENT, unpack = skynet.tostring,
						dispatch = function(fd, _, text) skynet.ignoreret() receive(fd, text) end }`),
				"main.lua": netScript(gateReceiver + `local gate, agents = skynet.newservice "gate", {}
					skynet.dispatch("lua", function(_, _, _, event, fd, text)
						if event == "open" then
							agents[fd] = args[1] == "forward" and skynet.newservice "agent" or nil
							skynet.call(gate, "lua", args[1], fd, 0, agents[fd])
						elseif event == "data" then
							receive(fd, text)
						elseif event == "close" then
							if agents[fd] then repeat skynet.sleep(1) until pcall(skynet.send, agents[fd], "lua") else report() end
						end
					end)
					print("port " .. select(2, skynet.call(gate, "lua", "open", { address = "127.0.0.1", port = 0 })))`),
			})
			server := start(t, folder, "main.lua", c.route)
			address := announcedAddress(server, "")
			flooder, flooded := dialLines(t, address), make(chan error)
			go func() {
				var flood []byte
				for i := 1; i <= packets; i++ {
					flood = fmt.Appendf(flood, "\x00\x06%06d", i)
				}
				if _, err := flooder.Write(flood); err != nil {
					flooded <- err
					return
				}
				flooded <- flooder.Conn.(*net.TCPConn).CloseWrite()
			}()
			server.await("stuck")
			if c.route == "forward" {
				other := dialLines(t, address)
				for range 20 {
					_, err := io.WriteString(other, "\x00\x04ping")
					require.NoError(t, err)
					require.Equal(t, "pong", other.hear())
				}
			}
			files{"go": ""}.writeTo(t, folder)
			require.NoError(t, <-flooded)
			assert.Equal(t, fmt.Sprintf("received\t%d\tbounded\ttrue\n", packets), server.await("received.*\n")[0])
			assert.NotRegexp(t, "error|overload", server.stderr.String())
		})
	}
}

func TestAGatePassesNothingOnAfterItsAgentHasSaved(t *testing.T) {
	t.Parallel()
	server := start(t, project(t, files{
		"agent.lua": netScript(`local bought = 0
			luanet.on_stop(function() print("saved " .. bought) skynet.sleep(20) end)
			skynet.register_protocol { name = "client", id = skynet.PTYPE_CLIENT, unpack = skynet.tostring, dispatch = function(fd)
				skynet.ignoreret()
				bought = bought + 1
				socket.write(fd, "+")
				if bought == 2000 then luanet.stop() end
			end }`),
		"main.lua": netScript(`local gate = skynet.newservice "gate"
			skynet.dispatch("lua", function(_, _, _, event, fd)
				if event == "open" then skynet.call(gate, "lua", "forward", fd, 0, skynet.newservice "agent") end
			end)
			print("port " .. select(2, skynet.call(gate, "lua", "open", { address = "127.0.0.1", port = 0 })))`),
	}), "main.lua")
	client := dialLines(t, announcedAddress(server, ""))
	go func() {
		for err := error(nil); err == nil; time.Sleep(time.Millisecond) {
			_, err = io.WriteString(client, strings.Repeat("\x00\x03buy", 100))
		}
	}()
	acknowledged := len(client.hearRest())
	require.NoError(t, client.Close())
	assert.Contains(t, server.wait().stdout, fmt.Sprintf("saved %d\n", acknowledged))
}
