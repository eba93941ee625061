package runtime

import (
	"context"
	"crypto/sha256"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/tenon/tenon/sdk/eval"
	"github.com/tenon/tenon/sdk/eval/skill"
)

// parallelTrials bounds one skill's goroutines. The host caps the calls themselves.
const parallelTrials = 16

// An experiment is every trial of one skill.
type experiment struct {
	settings
	suite
	instructions string
	library      library
	inlined      []document
	own          offer
	offers       []offer

	tools, gradeSchema, triggerSchema ability
}

func newExperiment(s eval.Skill, opts eval.Options) (x *experiment, err error) {
	x = &experiment{}
	if x.settings, err = readSettings(opts.Values); err != nil {
		return nil, err
	}
	file, err := skill.Read(s.File)
	if err != nil {
		return nil, err
	}
	if x.suite, err = readSuite(s.Dir); err != nil {
		return nil, err
	}
	x.instructions = file.Text
	x.library = openLibrary(s.Dir, file.Name, &x.suite)
	x.inlined = x.library.inline(x.instructions)
	if len(x.queries) > 0 {
		if x.own, err = offerOf(file, s.Name); err != nil {
			return nil, err
		}
		x.offers = amongNeighbours(x.own, s.Dir, x.Neighbours)
	}
	return x, nil
}

// mostCalls counts every turn as taken, and the one request for each ability
// that a vendor may refuse.
func (x *experiment) mostCalls() (calls int) {
	turns := 1
	if x.offersTool() {
		turns = x.MaxTurns // a refused tool costs one call, and saves at least one
	}
	for _, c := range x.cases {
		calls += x.Trials * (turns + 1 + 2*c.gradingCalls())
	}
	return calls + x.Trials*len(x.queries) + min(len(x.cases), 1) + min(len(x.queries), 1)
}

// tag names a trial in its requests. A replay deals out the replies to equal
// requests in order of arrival, which varies, so no two trials may send the same.
func (x *experiment) tag(parts ...any) string { return digest(x.instructions, fmt.Sprintln(parts...)) }

func tagLine(tag string) string { return "Conversation id: " + tag }

func digest(parts ...string) string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))
}

// run gives each trial a slot of its own in the report, so their order of
// finishing does not show. The first failure stops the rest.
func (x *experiment) run(ctx context.Context) (*report, error) {
	r := x.newReport()
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelTrials)
	start := func(at place, what string, n int, try func() error) {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := try(); err != nil {
				return fmt.Errorf("%s:%d, trial %d %s: %w", at.File, at.Line, n+1, what, err)
			}
			return nil
		})
	}
	for n := range x.Trials {
		for i, c := range x.cases {
			start(c.place, "with the skill", n, func() error { return x.try(ctx, i, n, true, &r.Cases[i].With[n]) })
			start(c.place, "without the skill", n, func() error { return x.try(ctx, i, n, false, &r.Cases[i].Without[n]) })
		}
		for i, q := range x.queries {
			start(q.place, "of the query", n, func() (err error) {
				r.Queries[i].Chosen[n], err = x.choose(ctx, q, x.tag("query", i, n))
				return err
			})
		}
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	x.summarise(r)
	return r, nil
}

// try runs and grades trial n of case i in one arm.
func (x *experiment) try(ctx context.Context, i, n int, withSkill bool, t *trial) (err error) {
	if *t, err = x.answer(ctx, x.cases[i], withSkill, x.tag("answer", i, n)); err != nil {
		return err
	}
	t.Grades, err = x.grade(ctx, x.cases[i], t.Answer, x.tag("grade", i, n, withSkill))
	return err
}
