package gate

import (
	"context"

	"github.com/tenon/tenon/host/internal/gate/dataset"
	"github.com/tenon/tenon/host/internal/gate/definition"
)

// assumedTemperature suits the margins of the linear policy: its fitted
// temperatures on large sets lie near this one.
const assumedTemperature = 0.2

// FromFew trains a gate's own policy on rows too few to hold any out. Nothing is
// calibrated, so its confidences are only a ranking, and the caller judges the lead.
func FromFew(ctx context.Context, def *definition.Definition, resolve Resolver, rows []dataset.Row) (*Gate, error) {
	g, err := resolveStages(ctx, def, resolve)
	if err != nil {
		return nil, err
	}
	s := g.stages[0]
	weights, err := (&trainer{Gate: g}).train(ctx, s, rows)
	if err != nil {
		return nil, err
	}
	g.use(s, StageModel{Format: weights.Format, data: weights.Data, Temperature: assumedTemperature})
	return g, nil
}
