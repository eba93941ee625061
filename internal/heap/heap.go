// Package heap tunes the garbage collector for short runs with a small heap.
package heap

// ballast is never touched, so it takes address space and no memory.
var ballast []byte

// Relax makes collections rarer while the live heap is small. Unlike a higher
// GOGC, it does not multiply the memory of a large job.
func Relax() {
	if ballast == nil {
		ballast = make([]byte, 8<<20)
	}
}
