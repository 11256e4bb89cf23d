package test

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// megabytesOf reads a field of the process's status, such as VmRSS.
func megabytesOf(p *process, field string) int {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))
	require.NoError(p.t, err)
	kilobytes, err := strconv.Atoi(string(regexp.MustCompile(field + `:\s*(\d+)`).FindSubmatch(status)[1]))
	require.NoError(p.t, err)
	return kilobytes >> 10
}

// TestTenThousandConnections prints its figures under -v.
func TestTenThousandConnections(t *testing.T) {
	const count = 10_000
	var limit syscall.Rlimit
	require.NoError(t, syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit))
	if raceEnabled || limit.Cur < count+1000 {
		t.Skip("it needs 11,000 file descriptors, and a binary whose memory the race detector does not multiply")
	}
	server := start(t, "bench/connections", "main.lua")
	address := announcedAddress(server, "")
	before, began := megabytesOf(server, "VmRSS"), time.Now()
	clients := make([]*lineClient, count)
	for i := range clients {
		clients[i] = dialLines(t, address)
		require.Equal(t, "hello", clients[i].exchange("hello"))
	}
	took := time.Since(began)
	for i, client := range clients {
		require.Equal(t, strconv.Itoa(i), client.exchange(strconv.Itoa(i)))
	}
	connected := megabytesOf(server, "VmRSS")
	for _, client := range clients {
		require.NoError(t, client.Close())
	}
	left := time.Now()
	for megabytesOf(server, "VmRSS") > connected/4 && time.Since(left) < patience {
		time.Sleep(250 * time.Millisecond)
	}
	after, peak := megabytesOf(server, "VmRSS"), megabytesOf(server, "VmHWM")
	t.Logf("connected in %.1f s; resident MB: %d before, %d connected, %d at the peak, %d at %.1f s after they left",
		took.Seconds(), before, connected, peak, after, time.Since(left).Seconds())
	assert.Less(t, peak, 1000)
	assert.LessOrEqual(t, after, connected/4)
}
