// Package hugepage asks Linux to back parts of the heap with 2 MiB pages. Page
// faults are otherwise a third of a short run's time. It is only advice, so
// errors are ignored.
//
// It imports next to nothing, so that it is initialised before the packages
// whose start-up it is to speed up.
package hugepage

import (
	"syscall"
	"unsafe"
)

const (
	size         = 2 << 20
	madvCollapse = 25 // Linux 6.1
)

// frontier is large enough to be put where the heap is still unused.
var frontier []byte

func init() {
	frontier = make([]byte, 64<<10)
	start := uintptr(unsafe.Pointer(&frontier[0])) &^ (size - 1)
	frontier = nil
	advise(start, 2*size, syscall.MADV_HUGEPAGE)
	advise(start, size, madvCollapse)
}

// Advise applies to the memory behind b, even after b is collected.
func Advise(b []byte) {
	advise(uintptr(unsafe.Pointer(&b[0]))&^(size-1), uintptr(len(b)), syscall.MADV_HUGEPAGE)
}

func advise(start, length, advice uintptr) {
	_, _, _ = syscall.RawSyscall(syscall.SYS_MADVISE, start, length, advice)
}
