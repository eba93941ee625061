// Package work runs the independent parts of training side by side.
package work

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// Each calls do for 0 to n-1 on at most limit threads, and reports the share
// done, which never falls. It stops early when ctx ends.
func Each(ctx context.Context, n, limit int, progress func(float64), do func(i int)) error {
	var (
		next  atomic.Int64
		group sync.WaitGroup
		mu    sync.Mutex
		done  int
	)
	for range min(n, limit, runtime.GOMAXPROCS(0)) {
		group.Go(func() {
			for i := int(next.Add(1)) - 1; i < n && ctx.Err() == nil; i = int(next.Add(1)) - 1 {
				do(i)
				mu.Lock()
				done++
				progress(float64(done) / float64(n))
				mu.Unlock()
			}
		})
	}
	group.Wait()
	return ctx.Err()
}
