package test

import (
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/net/dns/dnsmessage"
)

// answerQuery gives 127.0.0.1 for every name. Over UDP, it cuts the answer for long.test.
func answerQuery(query []byte, overUDP bool) []byte {
	var message dnsmessage.Message
	if message.Unpack(query) != nil {
		return nil
	}
	name := message.Questions[0].Name
	if message.Response, message.Truncated = true, overUDP && name.String() == "long.test."; !message.Truncated {
		message.Answers = []dnsmessage.Resource{{
			Header: dnsmessage.ResourceHeader{Name: name, Class: dnsmessage.ClassINET, TTL: 600},
			Body:   &dnsmessage.AResource{A: [4]byte{127, 0, 0, 1}},
		}}
	}
	reply, _ := message.Pack() // it was just unpacked
	return reply
}

func startNameServer(t *testing.T) (port int, datagrams *atomic.Int32) {
	t.Helper()
	tcp, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	udp, err := net.ListenPacket("udp", tcp.Addr().String())
	require.NoError(t, err)
	t.Cleanup(func() { _, _ = tcp.Close(), udp.Close() })
	datagrams = &atomic.Int32{}
	go func() {
		for space := make([]byte, 512); ; {
			n, from, err := udp.ReadFrom(space)
			if err != nil {
				return
			}
			datagrams.Add(1)
			_, _ = udp.WriteTo([]byte("noise"), from)
			_, _ = udp.WriteTo(answerQuery(space[:n], true), from)
		}
	}()
	go func() {
		if conn, err := tcp.Accept(); err == nil {
			var size [2]byte // these messages are shorter than 256 bytes
			_, _ = io.ReadFull(conn, size[:])
			query, _ := io.ReadAll(io.LimitReader(conn, int64(size[1])))
			reply := answerQuery(query, false)
			_, _ = conn.Write(append([]byte{0, byte(len(reply))}, reply...))
			_ = conn.Close()
		}
	}()
	return tcp.Addr().(*net.TCPAddr).Port, datagrams
}

func TestDNSCachesAnswersAndFallsBackToTCP(t *testing.T) {
	t.Parallel()
	port, datagrams := startNameServer(t)
	web, _ := startGoServer(t, false, func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.Host) })
	byName := strings.Replace(web.Listener.Addr().String(), "127.0.0.1", "web.test", 1)
	hosts := files{"hosts": "\xef\xbb\xbf127.0.0.9\tSaved.test\r\n"}
	assert.Equal(t, []string{"127.0.0.9\t127.0.0.1\t127.0.0.1", "200\t" + byName, "127.0.0.1"}, runClient(t, hosts, `
		local dns = require "skynet.dns"
		dns.DEFAULT_HOSTS = "hosts"
		httpc.dns("127.0.0.1", tonumber(args[1]))
		print(dns.resolve "saved.test", dns.resolve "long.test", (dns.resolve "web.test"))
		print(httpc.get(args[2], "/"))
		dns.flush()
		print((dns.resolve "web.test"))`, strconv.Itoa(port), byName))
	assert.EqualValues(t, 3, datagrams.Load())
}
