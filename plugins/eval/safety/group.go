package safety

import (
	"fmt"
	"slices"

	"github.com/tenon/tenon/sdk/eval"
)

type groupKey struct {
	rule
	file string
}

// A group holds the findings of one code in one file.
type group struct {
	groupKey
	count   int
	first   []eval.Finding // up to maxListed
	matches []digest       // of those
	rest    digest         // of all the others
}

func (g *group) add(match digest, describe func() eval.Finding) {
	if g.count++; g.count > maxListed {
		g.rest = g.rest.with(match)
		return
	}
	f := describe()
	f.Severity, f.Code, f.File, f.Message = g.severity, g.code, g.file, f.Message+match.id()
	g.first, g.matches = append(g.first, f), append(g.matches, match)
}

// findings returns at most room findings. The last stands for any that do not
// fit, and has their code and severity so that it is accepted only as they are.
func (g *group) findings(room int) []eval.Finding {
	if g.count <= min(room, maxListed) {
		return g.first
	}
	listed := min(room-1, maxListed)
	return append(g.first[:listed:listed], eval.Finding{
		Severity: g.severity, Code: g.code, File: g.file,
		Message: fmt.Sprintf("only the first %d of %d such findings in this file are listed; mend them and run again%s", listed, g.count, g.after(listed).id()),
	})
}

// after returns the digest of all but the first n matches.
func (g *group) after(n int) digest {
	all := g.rest
	for _, match := range g.matches[n:] {
		all = all.with(match)
	}
	return all
}

// pooled gives one finding a code for groups that have no room at all. It names
// no file, so that no rule for a path accepts it.
func pooled(groups []*group) (findings []eval.Finding) {
	var rules []rule
	files, all := map[rule]int{}, map[rule]digest{}
	for _, g := range groups {
		if !slices.Contains(rules, g.rule) {
			rules = append(rules, g.rule)
		}
		files[g.rule]++
		all[g.rule] = all[g.rule].with(digestOf(g.file)).with(g.after(0))
	}
	for _, r := range rules {
		findings = append(findings, eval.Finding{
			Severity: r.severity, Code: r.code,
			Message: fmt.Sprintf("such findings in %d more files are not listed; mend the others and run again%s", files[r], all[r].id()),
		})
	}
	return findings
}
