package test

import (
	"fmt"
	"io"
	"net"
	"testing"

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
