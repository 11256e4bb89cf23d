package test

import (
	"strconv"
	"strings"
	"testing"
)

func TestRedisReconnect(t *testing.T) {
	t.Parallel()
	d := newRedis(t)
	d.start()
	d.run("redis_reconnect.lua")
}

func TestRedisClusterRoutingAndFailover(t *testing.T) {
	t.Parallel()
	var ports []string
	var d *database
	for range 4 {
		d = newRedis(t)
		busPort := strconv.Itoa(freePort(t))
		d.command = append(d.command, "--cluster-enabled", "yes", "--cluster-port", busPort,
			"--masterauth", "secret", "--repl-diskless-sync-delay", "0", "--enable-debug-command", "local")
		d.start()
		ports = append(ports, d.port, busPort)
	}
	d.run("redis_failover.lua", "DB_NODES="+strings.Join(ports, " "))
}
