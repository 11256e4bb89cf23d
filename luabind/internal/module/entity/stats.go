package entity

import "luanet/luabind/internal/host"

// Stats are the figures of one kind on one node.
type Stats struct {
	Kind    string `json:"kind"`
	Running int64  `json:"running"`
	// Shards are those that the node owns, and Waiting the messages that wait for an owner.
	Shards  int64 `json:"shards"`
	Waiting int64 `json:"waiting"`
	// The rest only rise. A conflict does not count as a failed save.
	Starts       int64 `json:"starts"`
	FailedStarts int64 `json:"failedStarts"`
	Saves        int64 `json:"saves"`
	FailedSaves  int64 `json:"failedSaves"`
	Conflicts    int64 `json:"conflicts"`
}

// StatsOf returns the figures of each kind that a node knows, and its commits to the store. Any goroutine may call it.
func StatsOf(node *host.Node) (kinds []Stats, commits int64) {
	n := all.Existing(node)
	if n == nil {
		return nil, 0
	}
	for _, k := range n.sortedKinds() {
		stats := Stats{
			Kind: k.name, Running: k.running.Load(), Starts: k.starts.Load(), FailedStarts: k.failedStarts.Load(),
			Saves: k.saves.Load(), FailedSaves: k.failedSaves.Load(), Conflicts: k.conflicts.Load(),
		}
		k.eachShard(func(sh *shard) {
			if sh.route == nil || sh.route.owned {
				stats.Shards++
			}
			if sh.route != nil {
				stats.Waiting += int64(len(sh.route.waiting) + len(sh.route.returned))
			}
		})
		kinds = append(kinds, stats)
	}
	return kinds, n.journal.Commits.Load()
}

// Is reports whether a service is an entity. Its argument is then its id. Any goroutine may call it.
func Is(s *host.Service) bool {
	_, is := s.Warden().(*life)
	return is
}
