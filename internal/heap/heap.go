// Package heap tunes the garbage collector for short runs with a small heap.
package heap

import (
	"os"
	"runtime"
	"runtime/debug"
)

const (
	// headroom is how much garbage may pile up between collections, at least.
	headroom = 12 << 20
	// Go collects at no less than this heap size, scaled by GOGC.
	goMinimum = 4 << 20
)

// Relax makes collections rarer while the live heap is small. Unlike a higher
// GOGC, it does not multiply the memory of a large job. It yields to GOGC.
func Relax() {
	if os.Getenv("GOGC") == "" {
		retune(0)
	}
}

func retune(live uint64) {
	debug.SetGCPercent(max(100, int(100*headroom/max(live, goMinimum))))
	// The cleanup of a new object runs after the next collection.
	runtime.AddCleanup(new([64]byte), func(struct{}) {
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		retune(stats.HeapAlloc)
	}, struct{}{})
}
