package serve

import (
	"context"
	"errors"
	"net/http"

	"github.com/tenon/tenon/host"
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
func (s *Server) do(ctx context.Context, j job, work func(*generation) error) error {
	l := s.lanes[j]
	select {
	case l.admitted <- struct{}{}:
		defer func() { <-l.admitted }()
	default:
		return &failure{busy, "too many requests are waiting; try again shortly"}
	}
	select {
	case l.working <- struct{}{}:
		defer func() { <-l.working }()
	case <-ctx.Done():
		return classify(ctx, ctx.Err())
	}
	g := s.acquire()
	defer g.users.Done()
	if err := work(g); err != nil {
		return classify(ctx, err)
	}
	return nil
}

// A code is what a client branches on.
type code string

const (
	badRequest   code = "bad_request"
	unauthorized code = "unauthorized"
	outside      code = "outside_project"
	notFound     code = "not_found"
	busy         code = "busy"
	cancelled    code = "cancelled"
	pluginFailed code = "plugin_failed"
)

// A failure is a request's typed error.
type failure struct {
	Code    code   `json:"code"`
	Message string `json:"message"`
}

func (f *failure) Error() string { return string(f.Code) + ": " + f.Message }

func classify(ctx context.Context, err error) *failure {
	switch f, typed := errors.AsType[*failure](err); {
	case typed:
		return f
	case ctx.Err() != nil:
		return &failure{cancelled, ctx.Err().Error()}
	case errors.Is(err, host.ErrExternal):
		return &failure{pluginFailed, err.Error()}
	}
	return &failure{badRequest, err.Error()}
}

func (f *failure) status() int {
	switch f.Code {
	case unauthorized:
		return http.StatusUnauthorized
	case outside:
		return http.StatusForbidden
	case notFound:
		return http.StatusNotFound
	case busy, cancelled:
		return http.StatusServiceUnavailable
	case pluginFailed:
		return http.StatusBadGateway
	}
	return http.StatusBadRequest
}
