package luabind

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

const (
	// leastGarbage may pile up between two collections. With Go's own floor of
	// 4 MB, a small busy node collects hundreds of times a second.
	leastGarbage = 64 << 20
	// goHeapFloor is what Go scales by GOGC to get its smallest heap goal.
	goHeapFloor = 4 << 20
	// containerShare leaves room for what Go does not count.
	containerShare = 0.9
)

// tuneCollector leaves GOGC and GOMEMLIMIT alone where the user has set them.
func tuneCollector() {
	_, _ = memlimit.Set(memlimit.WithRatio(containerShare)) // most machines have no limit to find
	if os.Getenv("GOGC") == "" {
		paceCollector(struct{}{})
	}
}

// paceCollector runs again after each collection.
func paceCollector(struct{}) {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}}
	metrics.Read(samples)
	live := max(samples[0].Value.Uint64()+samples[1].Value.Uint64(), goHeapFloor)
	debug.SetGCPercent(int(max(100, 100*leastGarbage/live)))
	runtime.AddCleanup(new(*byte), paceCollector, struct{}{})
}
