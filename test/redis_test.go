package test

import (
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
	runOnFourRedisNodes(t, "redis_failover.lua")
}
