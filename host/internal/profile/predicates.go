package profile

import (
	"fmt"
	"slices"

	"github.com/tenon/tenon/sdk/binding"
)

// A predicate is a question that a component may ask of the context.
type predicate struct {
	name string
	// arg names the one optional argument, if there is one.
	arg string
	// ask returns nil for a pass. subject is the argument, if it is text.
	ask func(c *binding.Context, subject *string) *objection
}

// An objection is why a precondition does not pass.
type objection struct {
	// unknown is set if the context cannot say, as against saying no.
	unknown bool
	cause   string
}

var predicates = []predicate{
	{"mdl_parseable", "", parseable},
	{"wren_project_exists", "", parseable},
	{"has_metric", "", func(c *binding.Context, _ *string) *objection { return unless(len(c.Metrics) > 0, "it has no metric") }},
	{"has_queryable_dimension", "", hasDimension},
	{"has_groupable_dimension", "", hasDimension},
	{"has_time_dimension", "", func(c *binding.Context, _ *string) *objection {
		return unless(slices.ContainsFunc(c.Dimensions, func(d binding.Dimension) bool { return d.Temporal }), "it has no time dimension")
	}},
	{"model_has_timestamp", "model", modelHasTimestamp},
	{"metric_additive", "metric", metricAdditive},
	{"lineage_resolvable", "", func(c *binding.Context, _ *string) *objection { return looseEnd(c) }},
	{"source_introspectable", "", func(c *binding.Context, _ *string) *objection {
		return stated(c.SourceIntrospectable, "its source has no column to inspect")
	}},
	{"raw_docs_readable", "", func(c *binding.Context, _ *string) *objection {
		return stated(c.RawDocsReadable, "its source has no documents")
	}},
}

func declines(c *binding.Context, predicate string) bool {
	return slices.Contains(c.Declined, binding.AllPredicates) || slices.Contains(c.Declined, predicate)
}

func unless(holds bool, cause string) *objection {
	if holds {
		return nil
	}
	return &objection{cause: cause}
}

func cannotSay(format string, args ...any) *objection {
	return &objection{true, fmt.Sprintf(format, args...)}
}

// parseable passes, since a context that is not has been refused before any question.
func parseable(*binding.Context, *string) *objection { return nil }

func hasDimension(c *binding.Context, _ *string) *objection {
	return unless(len(c.Dimensions) > 0, "it has no dimension")
}

func stated(answer *bool, cause string) *objection {
	if answer == nil {
		return cannotSay("it says nothing of a raw source; bind one, or drop the precondition")
	}
	return unless(*answer, cause)
}

func modelHasTimestamp(c *binding.Context, model *string) *objection {
	if model == nil {
		return unless(slices.ContainsFunc(c.Models, func(m binding.Model) bool { return m.HasTimestamp }), "no model has a timestamp")
	}
	var known []string
	for _, m := range c.Models {
		if m.Name == *model {
			return unless(m.HasTimestamp, "the model "+quote(m.Name)+" has no timestamp")
		}
		known = append(known, m.Name)
	}
	return cannotSay("it has no model %s%s", quote(*model), hint{*model, known})
}

func metricAdditive(c *binding.Context, metric *string) *objection {
	additive := func(m binding.Metric) bool {
		return m.Additivity == binding.Additive || m.Additivity == binding.SemiAdditive
	}
	if !slices.ContainsFunc(c.Metrics, func(m binding.Metric) bool { return m.Declared }) {
		return cannotSay("it declares no metric; declare one, or drop the precondition")
	}
	if metric == nil {
		return unless(slices.ContainsFunc(c.Metrics, additive), "no metric is additive")
	}
	var known []string
	for _, m := range c.Metrics {
		if m.Name == *metric && m.Additivity == "" {
			return cannotSay("it gives no additivity for %s; name a declared metric", quote(m.Name))
		} else if m.Name == *metric {
			return unless(additive(m), "the metric "+quote(m.Name)+" is non-additive")
		}
		known = append(known, m.Name)
	}
	return cannotSay("it has no metric %s%s", quote(*metric), hint{*metric, known})
}

// looseEnd objects to the first edge with an end that is not a node.
func looseEnd(c *binding.Context) *objection {
	nodes := make(map[string]bool, len(c.Nodes))
	for _, n := range c.Nodes {
		nodes[n.ID] = true
	}
	for _, e := range c.Edges {
		for _, end := range []string{e.From, e.To} {
			if !nodes[end] {
				return &objection{cause: "its lineage has an edge at " + quote(end) + ", which is not a node"}
			}
		}
	}
	return nil
}
