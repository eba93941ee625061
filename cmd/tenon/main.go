// Tenon runs swappable, pinned plugins for AI agent tooling.
// Run "tenon help" for its commands.
package main

import (
	"os"

	"github.com/tenon/tenon/host/cli"
	"github.com/tenon/tenon/internal/heap"
)

func main() {
	heap.Postpone()
	heap.Relax()
	os.Exit(cli.Main())
}
