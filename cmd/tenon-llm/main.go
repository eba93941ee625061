// Tenon-llm serves the bundled llm plugins. The tenon command starts it.
package main

import (
	"github.com/tenon/tenon/internal/heap"
	"github.com/tenon/tenon/sdk"
)

func main() {
	heap.Relax()
	sdk.Serve(
	// One line for each vendor.
	)
}
