package admin

import (
	"github.com/prometheus/client_golang/prometheus"

	"luanet/luabind/internal/host"
	"luanet/luabind/internal/module/entity"
)

func (e emitter) emitEntities(node *host.Node) {
	kinds, commits := entity.StatsOf(node)
	for _, k := range kinds {
		kind := prometheus.Labels{"kind": k.Kind}
		e.emit("entities", "Entities that run on this node.", gauge, float64(k.Running), kind)
		e.emit("entity_shards", "Shards that this node owns.", gauge, float64(k.Shards), kind)
		e.emit("entity_waiting_messages", "Messages that wait for their shard to have an owner.", gauge, float64(k.Waiting), kind)
		for result, count := range map[string]int64{"done": k.Starts, "failed": k.FailedStarts} {
			e.emit("entity_starts_total", "Starts of entities.", counter, float64(count), prometheus.Labels{"kind": k.Kind, "result": result})
		}
		for result, count := range map[string]int64{"done": k.Saves, "failed": k.FailedSaves, "conflict": k.Conflicts} {
			e.emit("entity_saves_total", "Records written to the store.", counter, float64(count), prometheus.Labels{"kind": k.Kind, "result": result})
		}
	}
	if len(kinds) > 0 {
		e.emit("entity_commits_total", "Commits to the entity store, which many saves may share.", counter, float64(commits), nil)
	}
}

func (s *Server) entityKinds() []entity.Stats {
	kinds, _ := entity.StatsOf(s.node)
	return append([]entity.Stats{}, kinds...)
}
