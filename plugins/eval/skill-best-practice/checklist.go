package bestpractice

import (
	"fmt"
	"math"
	"strconv"

	"gopkg.in/yaml.v3"

	"github.com/tenon/tenon/sdk/eval"
)

const categoryID = "validation"

// A checklist records the checks that ran on one file, in order.
type checklist struct {
	file     string
	checks   []check
	findings []eval.Finding
}

type check struct {
	id       string
	severity eval.Severity
	passed   bool
}

// A problem is why a check failed, and where. Line and column are 0 if unknown.
type problem struct {
	message      string
	line, column int
}

// problemAt places a problem at a node or, without one, at the frontmatter.
func problemAt(n *yaml.Node, format string, args ...any) *problem {
	p := &problem{message: fmt.Sprintf(format, args...), line: 1, column: 1}
	if n != nil {
		p.line, p.column = n.Line, n.Column
	}
	return p
}

// require records a check that fails the skill, unless p is nil.
func (c *checklist) require(id string, p *problem) { c.record(id, eval.Error, p) }

func (c *checklist) record(id string, severity eval.Severity, p *problem) {
	c.checks = append(c.checks, check{id, severity, p == nil})
	if p != nil {
		c.findings = append(c.findings, eval.Finding{
			Severity: severity, Code: id, CategoryID: categoryID, Message: p.message,
			File: c.file, Line: p.line, Column: p.column,
		})
	}
}

// giveUp records a failure that leaves nothing to check, and scores 0.
func (c *checklist) giveUp(id string, p *problem) eval.Result {
	c.require(id, p)
	result := c.result()
	result.Score = 0
	return result
}

func (c *checklist) result() eval.Result {
	total := len(c.checks)
	passed := total - len(c.findings)
	result := eval.Result{
		Score:      int(math.Round(float64(100*passed) / float64(total))),
		Passed:     true,
		Categories: []eval.Category{{ID: categoryID, Name: "Deterministic validation", Score: passed, Max: total}},
		Findings:   c.findings,
		Raw:        c.raw(passed),
	}
	for _, finding := range c.findings {
		result.Passed = result.Passed && finding.Severity != eval.Error
	}
	return result
}

// raw writes the JSON directly: every string in it is a constant that needs no
// escape, and reflection would cost more than the checks do.
func (c *checklist) raw(passed int) []byte {
	out := make([]byte, 0, 64*(len(c.checks)+1))
	write := func(parts ...string) {
		for _, part := range parts {
			out = append(out, part...)
		}
	}
	write(`{"checkCount":`, strconv.Itoa(len(c.checks)), `,"passedChecks":`, strconv.Itoa(passed), `,"checks":[`)
	for i, check := range c.checks {
		if i > 0 {
			write(",")
		}
		write(`{"id":"`, check.id, `","passed":`, strconv.FormatBool(check.passed), `,"severity":"`, string(check.severity), `"}`)
	}
	write("]}")
	return out
}
