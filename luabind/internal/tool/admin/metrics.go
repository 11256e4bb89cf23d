package admin

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"luanet/core/cluster"
	clustermodule "luanet/luabind/internal/module/cluster"
	"luanet/luabind/internal/module/metrics"
	"luanet/luabind/internal/module/socket"
	"luanet/luabind/internal/tool/reload"
)

const counter, gauge = prometheus.CounterValue, prometheus.GaugeValue

func (s *Server) metricsHandler() http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collector{s}, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return promhttp.HandlerFor(prometheus.Gatherers{registry, metrics.Of(s.node)}, promhttp.HandlerOpts{})
}

// A collector reads the node when it is scraped, so that messages pay nothing for metrics.
type collector struct{ *Server }

// Describe sends nothing, since the metrics depend on what the node runs.
func (collector) Describe(chan<- *prometheus.Desc) {}

type emitter chan<- prometheus.Metric

func (e emitter) emit(name, help string, kind prometheus.ValueType, value float64, labels prometheus.Labels) {
	e <- prometheus.MustNewConstMetric(prometheus.NewDesc("luanet_"+name, help, nil, labels), kind, value)
}

func (c collector) Collect(out chan<- prometheus.Metric) {
	e := emitter(out)
	for _, f := range c.census.take(figuresOf) {
		name := prometheus.Labels{"service": f.Name}
		e.emit("services", "Living services.", gauge, float64(f.Count), name)
		e.emit("messages_total", "Messages handled.", counter, float64(f.Messages), name)
		e.emit("handler_seconds_total", "Time spent in handlers.", counter, f.Busy, name)
		e.emit("errors_total", "Errors that no Lua code caught.", counter, float64(f.Errors), name)
		e.emit("mailbox_length", "Messages that wait in mailboxes.", gauge, float64(f.Queued), name)
		e.emit("waiting_tasks", "Tasks that wait for a reply, a timer or a wakeup.", gauge, float64(f.Tasks), name)
		e.emit("memory_bytes", "Bytes of Lua values, as last counted.", gauge, float64(f.Memory), name)
		e.emit("running_seconds", "How long the oldest running message has run.", gauge, f.Running, name)
		counts, seconds := c.census.repliesOf(f.Name).read()
		replies := prometheus.NewDesc("luanet_reply_seconds", "Time from a request to its reply, with all waiting.", nil, name)
		out <- prometheus.MustNewConstHistogram(replies, counts.total(), seconds, counts.exported())
	}
	workers, awake, waiting := c.node.Core.Load()
	e.emit("workers", "Workers, with those that stand in for held ones.", gauge, float64(workers), nil)
	e.emit("workers_busy", "Workers that are awake.", gauge, float64(awake), nil)
	e.emit("run_queue_length", "Services that wait for a worker.", gauge, float64(waiting), nil)

	sockets := socket.Counts(c.node)
	e.emit("sockets", "Open sockets.", gauge, float64(sockets.Open), nil)
	e.emit("sockets_accepted_total", "Connections accepted.", counter, float64(sockets.Accepted), nil)
	e.emit("socket_read_bytes_total", "Bytes read from sockets.", counter, float64(sockets.BytesRead), nil)
	e.emit("socket_written_bytes_total", "Bytes written to sockets.", counter, float64(sockets.BytesWritten), nil)

	reloader := reload.Of(c.node)
	for result, count := range map[string]int64{"done": reloader.Reloads.Load(), "refused": reloader.Refusals.Load()} {
		e.emit("reloads_total", "Reloads of a file.", counter, float64(count), prometheus.Labels{"result": result})
	}
	stats, _ := clustermodule.Stats(c.node)
	e.emitCluster(stats)
	e.emitEntities(c.node)
}

func (e emitter) emitCluster(stats cluster.Stats) {
	links, calls := map[string]int{"outgoing": 0, "incoming": 0, "harbor": 0}, 0
	for _, link := range stats.Links {
		if calls += link.Calls; link.Connected {
			links[link.Kind]++
		}
	}
	for kind, count := range links {
		e.emit("cluster_links", "Connected links to other nodes.", gauge, float64(count), prometheus.Labels{"kind": kind})
	}
	e.emit("cluster_nodes", "Nodes that are listed or discovered.", gauge, float64(stats.Nodes), nil)
	e.emit("cluster_waiting_calls", "Calls that wait for another node.", gauge, float64(calls), nil)
	e.emit("cluster_failed_calls_total", "Calls that failed for a link or an absent node.", counter, float64(stats.FailedCalls), nil)
	e.emit("cluster_received_bytes_total", "Bytes read from links.", counter, float64(stats.BytesIn), nil)
	e.emit("cluster_sent_bytes_total", "Bytes written to links.", counter, float64(stats.BytesOut), nil)
}
