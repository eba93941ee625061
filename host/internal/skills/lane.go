package skills

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tenon/tenon/host/internal/kernel"
	"github.com/tenon/tenon/sdk"
)

// The window of skills in flight grows while answers come quickly. Fast
// providers get large batches, and a slow one's skills do not spend their
// timeout in its queue.
const (
	minWindow   = 4
	maxWindow   = 128
	quickAnswer = 100 * time.Millisecond
)

// grace is how long past the timeout a provider has to say that it gave up.
const grace = 250 * time.Millisecond

// A lane takes one provider through all the skills.
//
// Skills stream through the shared process until it crashes or a skill times
// out. Any skill in flight may be the cause, so each is then tried alone in a
// private process, where the blame is certain.
type lane struct {
	*Provider
	index   int
	targets []Target
	events  chan<- event
	lead    chan struct{} // an entry for each skill begun and not yet reported

	next    int     // the first skill not begun
	private Session // nil until needed
	fatal   error   // why no process can be had
}

// An attempt is one try at one skill.
type attempt struct {
	skill int
	answer
	took time.Duration
	// suspect: another skill in the same process may have caused the failure.
	suspect bool
	// lost: the process is gone.
	lost bool
}

func (l *lane) run(ctx context.Context) {
	for l.next < len(l.targets) && l.fatal == nil && ctx.Err() == nil {
		shared, err := l.Open(ctx, false)
		if err != nil {
			if errors.Is(err, kernel.ErrRestarts) {
				break // it may yet manage one skill at a time
			}
			l.fatal = err
			break
		}
		l.settle(ctx, shared, l.stream(ctx, shared))
		shared.Close()
	}
	for ; l.next < len(l.targets); l.next++ {
		select {
		case l.lead <- struct{}{}:
		case <-ctx.Done():
		}
		l.deliver(l.tryAlone(ctx, l.next))
	}
	if l.private != nil {
		l.private.Close()
	}
}

// stream keeps a window of skills in flight until all are done or one is
// suspect, and returns the suspects.
func (l *lane) stream(ctx context.Context, shared Session) (suspects []attempt) {
	finished := make(chan attempt, maxWindow)
	quick := quickAnswer
	if l.Options.Timeout > 0 {
		quick = min(quick, l.Options.Timeout/8)
	}
	first, window, inFlight := l.next, minWindow, 0
	for {
		var lead chan<- struct{}
		var cancelled <-chan struct{}
		if l.next < len(l.targets) && len(suspects) == 0 && ctx.Err() == nil {
			cancelled = ctx.Done()
			if inFlight < window {
				lead = l.lead
			}
		} else if inFlight == 0 {
			break
		}
		select {
		case <-cancelled:
		case lead <- struct{}{}:
			go func(skill int) { finished <- l.try(ctx, shared, skill) }(l.next)
			l.next++
			inFlight++
		case a := <-finished:
			inFlight--
			if a.took < quick {
				window = min(window+1, maxWindow)
			} else {
				window = max(window-1, minWindow)
			}
			// A skill that had the process to itself need not wait out a second timeout.
			if alone := l.next-first == 1; a.suspect && (!alone || a.code() != CodeTimeout) {
				suspects = append(suspects, a)
			} else {
				l.deliver(a)
				if a.lost {
					shared.Excuse()
					return nil
				}
			}
		}
	}
	slices.SortFunc(suspects, func(a, b attempt) int { return a.skill - b.skill })
	return suspects
}

// settle gives each suspect its own verdict.
func (l *lane) settle(ctx context.Context, shared Session, suspects []attempt) {
	blamed := false
	for _, s := range suspects {
		a := l.tryAlone(ctx, s.skill)
		blamed = blamed || a.suspect
		l.deliver(a)
	}
	if blamed {
		shared.Excuse()
	} else if len(suspects) > 0 && l.fatal == nil && ctx.Err() == nil {
		l.events <- event{warning: suspects[0].result.Findings[0].Message + "; the skills in flight succeeded when retried one at a time"}
	}
}

func (l *lane) tryAlone(ctx context.Context, skill int) attempt {
	started := time.Now()
	if l.private == nil && l.fatal == nil && ctx.Err() == nil {
		l.private, l.fatal = l.Open(ctx, true)
	}
	switch {
	case ctx.Err() != nil:
		return attempt{skill: skill, answer: l.aborted(ctx, started)}
	case l.fatal != nil:
		return attempt{skill: skill, answer: l.failure(CodeCrashed, l.fatal.Error(), started)}
	}
	a := l.try(ctx, l.private, skill)
	if a.lost {
		l.private.Close()
		l.private = nil
	}
	return a
}

func (l *lane) try(ctx context.Context, session Session, skill int) attempt {
	started := time.Now()
	bounded := ctx
	if l.Options.Timeout > 0 {
		var cancel context.CancelFunc
		bounded, cancel = context.WithTimeout(ctx, l.Options.Timeout+grace)
		defer cancel()
	}
	outcome, err := session.Evaluate(bounded, l.targets[skill].Skill, l.Options)
	a := attempt{skill: skill, took: time.Since(started)}
	_, threw := errors.AsType[*sdk.CallError](err)
	switch {
	case err == nil:
		a.answer = l.accept(outcome, started)
	case ctx.Err() != nil:
		a.answer = l.aborted(ctx, started)
	case threw:
		a.answer = l.failure(CodeThrew, err.Error(), started)
	case errors.Is(err, sdk.ErrInvalidResult):
		a.answer = l.failure(CodeInvalid, fmt.Sprintf("%s gave an %v", l.Manifest, err), started)
	case errors.Is(err, context.DeadlineExceeded):
		a.answer = l.failure(CodeTimeout, fmt.Sprintf("provider timed out after %dms", l.Options.Timeout.Milliseconds()), started)
		a.suspect = true
		if a.lost = bounded.Err() != nil; a.lost {
			session.Kill() // it did not even answer that it gave up
		}
	default:
		a.answer = l.failure(CodeCrashed, err.Error(), started)
		a.suspect, a.lost = true, true
	}
	return a
}

func (l *lane) aborted(ctx context.Context, started time.Time) answer {
	return l.failure(CodeAborted, fmt.Sprintf("provider aborted: %v", context.Cause(ctx)), started)
}

// code returns the code of a failed attempt.
func (a attempt) code() string { return a.result.Findings[0].Code }

func (l *lane) deliver(a attempt) {
	l.events <- event{skill: a.skill, provider: l.index, answer: a.answer}
}

// reported lets the lane begin one more skill. After a cancellation, skills
// are delivered without an entry.
func (l *lane) reported() {
	select {
	case <-l.lead:
	default:
	}
}
