package serve

import (
	"context"
	"fmt"
	"time"
)

// A job has a lane of its own, so that slow calls to models cannot keep a
// decision waiting.
type job int

const (
	evaluating job = iota
	deciding
	compiling
	running
)

// A lane is places to work, and places to wait for one.
type lane struct {
	admitted, working chan struct{}
}

func newLane(workers, queue int) *lane {
	return &lane{make(chan struct{}, workers+queue), make(chan struct{}, workers)}
}

// do runs a request on the current generation once its turn has come. Its
// error is a *failure.
func (s *Server) do(ctx context.Context, j job, work func(context.Context, *generation) error) error {
	l := s.lanes[j]
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.life, cancel)()
	select {
	case l.admitted <- struct{}{}:
		defer func() { <-l.admitted }()
	default:
		return &failure{busy, fmt.Sprintf("%d requests of this kind are running or waiting, which is the limit; try again shortly", cap(l.admitted))}
	}
	select {
	case l.working <- struct{}{}:
		defer func() { <-l.working }()
	case <-ctx.Done():
		return classify(ctx, ctx.Err())
	}
	g := s.acquire()
	defer g.users.Done()
	if err := work(ctx, g); err != nil {
		return classify(ctx, err)
	}
	return nil
}

// cancelAll cancels every request, and waits until none is running.
func (s *Server) cancelAll() {
	s.stop()
	for _, l := range s.lanes {
		for len(l.admitted) > 0 {
			time.Sleep(time.Millisecond)
		}
	}
}
