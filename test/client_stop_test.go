//go:build unix

package test

import (
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAPollingClientEndsOnASignal(t *testing.T) {
	t.Parallel()
	client := start(t, project(t, files{"client.lua": `
		local socket = require "client.socket"
		print "polling"
		while true do socket.usleep(100) end`}), "client.lua")
	client.await("polling")
	client.signal(syscall.SIGTERM)
	assert.NotContains(t, client.wait().stderr, "the stop is waiting")
}
