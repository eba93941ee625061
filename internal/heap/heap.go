// Package heap tunes memory for short runs with a small heap.
package heap

import (
	"os"
	"runtime"
	"runtime/debug"

	"github.com/tenon/tenon/internal/heap/hugepage"
)

const (
	// headroom is how much garbage may pile up between collections, at least.
	headroom = 16 << 20
	// Go collects at no less than this heap size, scaled by GOGC.
	goMinimum = 4 << 20
)

// Relax makes collections rarer while the live heap is small. Unlike a higher
// GOGC, it does not multiply the memory of a large job. It yields to GOGC, and
// costs a run that never collects nothing.
func Relax() {
	if os.Getenv("GOGC") != "" {
		return
	}
	afterCollection(func() {
		debug.SetGCPercent(-1)
		hugepage.Advise(make([]byte, headroom))
		runtime.GC() // hands that memory back for ordinary use
		retune()
	})
}

func retune() {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	debug.SetGCPercent(max(100, int(100*headroom/max(stats.HeapAlloc, goMinimum))))
	afterCollection(retune)
}

func afterCollection(f func()) {
	runtime.AddCleanup(new([64]byte), func(struct{}) { f() }, struct{}{})
}

// Postpone lets the heap reach twice the usual size before its first collection.
// It is for a program whose shortest runs would otherwise just meet one.
func Postpone() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(200)
	}
}
