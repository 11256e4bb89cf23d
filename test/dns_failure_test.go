package test

import (
	"net"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/net/dns/dnsmessage"
)

// scriptedNameServer gives the replies in order, one to a question. Its addresses expire at once.
func scriptedNameServer(t *testing.T, replies ...string) (port string) {
	t.Helper()
	udp, err := net.ListenPacket("udp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = udp.Close() })
	codes := map[string]dnsmessage.RCode{
		"no name": dnsmessage.RCodeNameError, "failure": dnsmessage.RCodeServerFailure, "refused": dnsmessage.RCodeRefused,
	}
	go func() {
		for _, reply := range replies {
			space := make([]byte, 512)
			var message dnsmessage.Message
			n, from, err := udp.ReadFrom(space)
			if err != nil || message.Unpack(space[:n]) != nil {
				return
			}
			message.Response, message.RecursionAvailable, message.RCode = true, reply != "referral", codes[reply]
			if address := net.ParseIP(reply).To4(); address != nil {
				message.Answers = []dnsmessage.Resource{{
					Header: dnsmessage.ResourceHeader{Name: message.Questions[0].Name, Class: dnsmessage.ClassINET},
					Body:   &dnsmessage.AResource{A: [4]byte(address)},
				}}
			}
			packed, _ := message.Pack() // it was just unpacked
			_, _ = udp.WriteTo(packed, from)
		}
	}()
	return strconv.Itoa(udp.LocalAddr().(*net.UDPAddr).Port)
}

func resolveRepeatedly(t *testing.T, servers, times int, replies ...string) []string {
	t.Helper()
	return runClient(t, files{"resolv.conf": strings.Repeat("nameserver 127.0.0.1\n", servers)}, `
		local dns = require "skynet.dns"
		dns.DEFAULT_HOSTS, dns.DEFAULT_RESOLV_CONF = nil, "resolv.conf"
		dns.server(nil, tonumber(args[1]))
		for _ = 1, tonumber(args[2]) do
			local ok, result = pcall(dns.resolve, "game.test")
			print(ok and result or result:match "%((%a+)%)$")
		end`, scriptedNameServer(t, replies...), strconv.Itoa(times))
}

func TestDNSKeepsAnExpiredAnswerOnlyWhileThereIsNoOther(t *testing.T) {
	t.Parallel()
	assert.Equal(t,
		[]string{"127.0.0.5", "127.0.0.5", "127.0.0.5", "NameError", "ServerFailure", "127.0.0.6", "Success", "Refused"},
		resolveRepeatedly(t, 1, 8, "127.0.0.5", "failure", "referral", "no name", "failure", "127.0.0.6", "no address", "refused"))
}

func TestDNSTriesTheNextServerUntilOneAnswers(t *testing.T) {
	t.Parallel()
	assert.Equal(t, []string{"127.0.0.5", "NameError", "127.0.0.6"},
		resolveRepeatedly(t, 3, 3, "failure", "refused", "127.0.0.5", "no name", "referral", "127.0.0.6"))
}
