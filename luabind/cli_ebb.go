package luabind

import (
	"runtime"
	"runtime/debug"
	"time"
)

const (
	ebbCheck = time.Second
	// leastEbb services and sockets must have gone to be worth a collection.
	leastEbb = 1000
)

// returnMemoryAtEbb gives memory back to the system whenever half of the services and
// sockets have gone. A node that falls quiet would otherwise not collect for two minutes.
func returnMemoryAtEbb(node *Node) {
	ticker := time.NewTicker(ebbCheck)
	defer ticker.Stop()
	for peak, last := 0, 0; ; {
		select {
		case <-node.Done():
			return
		case <-ticker.C:
		}
		now := node.Population()
		peak = max(peak, now)
		// A fall that is still steep is left to finish.
		if 2*now <= peak && peak-now >= leastEbb && last-now < leastEbb/10 {
			runtime.GC() // what waits for a cleanup, or in a sync.Pool, takes two collections
			debug.FreeOSMemory()
			peak = now
		}
		last = now
	}
}
