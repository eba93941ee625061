package dbt

import (
	"fmt"
	"slices"

	"github.com/tenon/tenon/sdk/binding"
)

// A shape is how a kind of resource appears in the lineage.
type shape struct{ prefix, kind string }

// nodeShape refuses tests, analyses and hooks, on which nothing can depend.
func nodeShape(resourceKind string) (_ shape, wanted bool) {
	switch resourceKind {
	case "model", "source", "seed", "snapshot":
		return shape{resourceKind, "model"}, true
	case "function":
		return shape{"function", "view"}, true
	case "semantic_model":
		return shape{"cube", "cube"}, true
	case "metric":
		return shape{"metric", "metric"}, true
	case "saved_query":
		return shape{"query", "query"}, true
	case "exposure":
		return shape{"dashboard", "dashboard"}, true
	}
	return shape{}, false
}

// A projection builds a project's context.
type projection struct {
	*project
	binding.Context
	metrics *metrics
	nodeIDs map[*resource]string
	// timed holds the ids of the models that have a time dimension.
	timed      map[string]bool
	dimensions map[[2]string]bool
}

func (p *project) context() binding.Context {
	p.nameAll()
	out := projection{
		project: p, metrics: newMetrics(p),
		nodeIDs: make(map[*resource]string, len(p.resources)), timed: map[string]bool{}, dimensions: map[[2]string]bool{},
	}
	for _, res := range p.resources {
		out.addNode(res)
	}
	for _, res := range p.resources {
		out.addEdges(res)
		out.addDimensions(res)
	}
	for _, res := range p.resources {
		if res.kind == "model" {
			out.addModel(res)
		}
	}
	return out.Context
}

func (p *projection) addNode(res *resource) {
	s, _ := nodeShape(res.kind)
	id := s.prefix + ":" + res.name
	switch res.kind {
	case "metric":
		j := p.metrics.judge(res, 0)
		id = "metric:" + j.owner + "." + res.name
		if !res.metric.Params.IsPrivate {
			p.Metrics = append(p.Metrics, binding.Metric{Name: res.name, Owner: j.owner, Declared: true, Additivity: j.additivity})
		}
	case "saved_query":
		p.Queries++
	case "exposure":
		p.Dashboards++
	}
	p.nodeIDs[res] = id
	p.Nodes = append(p.Nodes, binding.Node{ID: id, Kind: s.kind})
}

// addEdges keeps the edge from an unknown id, which makes the lineage unresolvable.
func (p *projection) addEdges(res *resource) {
	for _, id := range slices.Compact(slices.Sorted(slices.Values(res.upstream))) {
		from, known := p.nodeIDs[p.byID[id]]
		if !known {
			from = id
			p.Diagnostics = append(p.Diagnostics, fmt.Sprintf("%s depends on %s, which is disabled or not in the manifest", res.id, id))
		}
		p.Edges = append(p.Edges, binding.Edge{From: from, To: p.nodeIDs[res]})
	}
}

func (p *projection) addDimensions(res *resource) {
	switch {
	case res.semantic != nil:
		for _, d := range res.semantic.Dimensions {
			p.addDimension(res, d.Name, d.Type == "time")
		}
	case res.metric != nil && len(res.upstream) > 0:
		// Before semantic models, a metric named the columns to group its model by.
		if owner := p.byID[res.upstream[0]]; owner != nil && owner.kind == "model" {
			p.addDimension(owner, res.metric.Timestamp, true)
			for _, name := range res.metric.Dimensions {
				p.addDimension(owner, name, false)
			}
		}
	}
}

func (p *projection) addDimension(owner *resource, name string, temporal bool) {
	key := [2]string{owner.id, name}
	if name == "" || p.dimensions[key] {
		return
	}
	p.dimensions[key] = true
	id := "dim:" + owner.name + "." + name
	p.Dimensions = append(p.Dimensions, binding.Dimension{Name: name, Owner: owner.name, Temporal: temporal})
	p.Nodes = append(p.Nodes, binding.Node{ID: id, Kind: "dimension"})
	p.Edges = append(p.Edges, binding.Edge{From: p.nodeIDs[owner], To: id})
	if !temporal {
		return
	}
	p.timed[owner.id] = true
	if owner.semantic != nil {
		for _, model := range owner.upstream {
			p.timed[model] = true
		}
	}
}

func (p *projection) addModel(res *resource) {
	m := binding.Model{Name: res.name, HasTimestamp: p.timed[res.id], Columns: make([]string, len(res.columns))}
	for i, c := range res.columns {
		m.Columns[i], m.HasTimestamp = c.name, m.HasTimestamp || c.temporal
	}
	res.columns = nil // the bulk of what is held
	p.Models = append(p.Models, m)
}
