//go:build !linux

// Package hugepage has nothing to ask of systems other than Linux.
package hugepage

// Advise does nothing.
func Advise([]byte) {}
