package gate

import (
	"slices"

	"github.com/tenon/tenon/sdk/policy"
)

// Seen reports whether an input was among the training rows. It errs toward
// yes, in under 2% of cases.
func (g *Gate) Seen(in policy.Input) bool { return g.seen.Has(inputHash(in)) }

// Known returns the share of an input's text that resembles the training rows.
func (g *Gate) Known(in policy.Input) float64 { return known(g.vocabulary, in) }

// A Baseline is how the first policy fared on in-scope held-out rows in training.
type Baseline struct {
	Rows int
	// Known is the mean of Gate.Known, and Doubted the share of rows whose label
	// it would not accept.
	Known, Doubted float64
	// Repeated is the share of all training rows whose input another has too.
	Repeated float64
}

// Baseline returns what to compare later inputs with.
func (g *Gate) Baseline() Baseline {
	s := g.stages[0]
	doubted, _ := slices.BinarySearch(s.trained.Confidences, s.threshold)
	rows := len(s.trained.Confidences)
	return Baseline{Rows: rows, Repeated: g.repeated, Known: s.trained.Known, Doubted: float64(doubted) / float64(max(rows, 1))}
}
