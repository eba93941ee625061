package mdl

import (
	"slices"

	"github.com/tenon/tenon/plugins/binding/internal/jsonfile"
)

// A layer is what is used of a manifest.
type layer struct {
	models        []model
	relationships []relationship
	cubes         []cube
	views         []view
	// oldMetrics counts what manifests held before there were cubes.
	oldMetrics int
	recognised bool
}

type (
	model struct {
		name, baseObject string
		columns          []column
	}
	// A column is also a cube's measure or dimension.
	column struct {
		name, dataType, expression, relationship string
		// hidden is a bool, or the 0 or 1 of a manifest that came out of SQLite.
		hidden any
	}
	relationship struct {
		name   string
		models []string
	}
	cube struct {
		name, baseObject                     string
		measures, dimensions, timeDimensions []column
	}
	view struct{ name, statement string }

	fields = jsonfile.Fields
)

func (l *layer) read(r *jsonfile.Reader) error {
	columns := func(list *[]column) func() error {
		return jsonfile.Append(r, list, func(c *column) error {
			return r.Lenient(fields{"name*": &c.name, "type": &c.dataType, "expression": &c.expression, "relationship": &c.relationship, "isHidden": &c.hidden})
		})
	}
	oldMetrics := func() error { return r.List(func() error { l.oldMetrics++; return r.Skip() }) }
	sections := map[string]func() error{
		"models": jsonfile.Append(r, &l.models, func(m *model) error {
			return r.Lenient(fields{"name*": &m.name, "baseObject": &m.baseObject, "columns": columns(&m.columns)})
		}),
		"relationships": jsonfile.Append(r, &l.relationships, func(v *relationship) error {
			return r.Lenient(fields{"name*": &v.name, "models*": &v.models})
		}),
		"cubes": jsonfile.Append(r, &l.cubes, func(c *cube) error {
			return r.Lenient(fields{
				"name*": &c.name, "baseObject": &c.baseObject,
				"measures": columns(&c.measures), "dimensions": columns(&c.dimensions), "timeDimensions": columns(&c.timeDimensions),
			})
		}),
		"views": jsonfile.Append(r, &l.views, func(v *view) error {
			return r.Lenient(fields{"name*": &v.name, "statement": &v.statement})
		}),
		"metrics": oldMetrics, "cumulativeMetrics": oldMetrics,
	}
	return r.Object(func(key string) error {
		l.recognised = l.recognised || slices.Contains([]string{"catalog", "models", "relationships", "cubes", "views"}, key)
		if read := sections[key]; read != nil {
			return read()
		}
		return r.Skip()
	})
}
