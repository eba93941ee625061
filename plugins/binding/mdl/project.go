package mdl

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tenon/tenon/sdk/binding"
)

var numericTypes = []string{"INT", "INTEGER", "BIGINT", "SMALLINT", "TINYINT", "DECIMAL", "NUMERIC", "DOUBLE", "FLOAT", "REAL"}

// project keeps to the rules of Warble's former adapter, so that a profile
// compiles to the IR that it had there.
func (l *layer) project() (c binding.Context) {
	for _, cube := range l.cubes {
		for _, m := range cube.measures {
			c.Metrics = append(c.Metrics, binding.Metric{Name: m.name, Owner: cube.name, Declared: true, Additivity: additivity(m.expression)})
		}
		for _, d := range cube.dimensions {
			c.Dimensions = append(c.Dimensions, binding.Dimension{Name: d.name, Owner: cube.name, Temporal: d.isTemporal()})
		}
		for _, d := range cube.timeDimensions {
			c.Dimensions = append(c.Dimensions, binding.Dimension{Name: d.name, Owner: cube.name, Temporal: true})
		}
	}
	for _, m := range l.models {
		projected := binding.Model{Name: m.name}
		for _, col := range m.columns {
			if col.hidden == true || col.hidden == json.Number("1") {
				continue
			}
			projected.Columns = append(projected.Columns, col.name)
			switch {
			case col.relationship != "":
			case slices.Contains(numericTypes, col.baseType()):
				c.Metrics = append(c.Metrics, binding.Metric{Name: col.name, Owner: m.name})
			default:
				c.Dimensions = append(c.Dimensions, binding.Dimension{Name: col.name, Owner: m.name, Temporal: col.isTemporal()})
				projected.HasTimestamp = projected.HasTimestamp || col.isTemporal()
			}
		}
		c.Models = append(c.Models, projected)
	}
	return c
}

func (c column) baseType() string {
	base, _, _ := strings.Cut(c.dataType, "(")
	return strings.ToUpper(strings.TrimSpace(base))
}

func (c column) isTemporal() bool {
	base := c.baseType()
	return base == "DATE" || base == "DATETIME" || strings.HasPrefix(base, "TIMESTAMP")
}

func additivity(expression string) binding.Additivity {
	upper := strings.ToUpper(expression)
	function, _, isCall := strings.Cut(upper, "(")
	function = strings.TrimSpace(function)
	if isCall && (function == "SUM" || function == "COUNT") && !strings.Contains(upper, "DISTINCT") && !strings.Contains(upper, "/") {
		return binding.Additive
	}
	return binding.NonAdditive
}
