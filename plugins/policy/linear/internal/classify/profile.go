package classify

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/tenon/tenon/plugins/policy/linear/internal/chars"
	"github.com/tenon/tenon/sdk/policy"
)

// A profile describes one field across the surveyed rows.
type profile struct {
	hash   chars.Hash
	rows   []int32 // that have it
	fields []field // beside rows
	// numbers holds its values by row, if most are numbers; sorted has them in order.
	numbers map[int32]float64
	sorted  []float64
	// repeats: values recur. wordy: they are text of several words. listed: some row has several.
	repeats, wordy, listed bool
	views                  []view
}

// A view puts each row in one category of a field, 0 standing for none.
type view struct {
	values []int32
	shares []float64
	binned bool
}

// profileFields describes the maxFields commonest fields.
func profileFields(examples []policy.Example) []*profile {
	found := map[uint32]*profile{}
	for row, e := range examples {
		for f := range fieldsOf(e.Input) {
			p := found[f.hash.Key()]
			if p == nil {
				p = &profile{hash: f.hash}
				found[f.hash.Key()] = p
			}
			p.rows, p.fields = append(p.rows, int32(row)), append(p.fields, f)
		}
	}
	profiles := slices.SortedFunc(maps.Values(found), func(a, b *profile) int {
		return cmp.Or(len(b.rows)-len(a.rows), cmp.Compare(a.hash, b.hash))
	})
	profiles = profiles[:min(len(profiles), maxFields)]
	for _, p := range profiles {
		p.describe(len(examples))
	}
	return profiles
}

func (p *profile) describe(rows int) {
	categories, numbers := map[chars.Hash]int32{}, map[int32]float64{}
	values := make([]int32, rows)
	for i, f := range p.fields {
		value := f.entries[0].Value
		p.listed = p.listed || len(f.entries) > 1
		category := f.category(head(value, surveyedText))
		if categories[category] == 0 {
			categories[category] = int32(len(categories) + 1)
		}
		values[p.rows[i]] = categories[category]
		if x, ok := number(value); ok {
			numbers[p.rows[i]] = x
		}
	}
	p.repeats = 5*len(categories) <= 4*len(p.rows)
	if p.repeats {
		p.views = append(p.views, newView(values, len(categories)+1, false))
	}
	if 2*len(numbers) <= len(p.rows) || len(categories) <= 2 {
		p.wordy = p.isWordy()
		return
	}
	p.numbers, p.sorted = numbers, slices.Sorted(maps.Values(numbers))
	for _, bins := range []int{2, 8} {
		edges, values := p.quantiles(bins), make([]int32, rows)
		for row, x := range numbers {
			bin, _ := slices.BinarySearch(edges, x)
			values[row] = int32(bin + 1)
		}
		p.views = append(p.views, newView(values, bins+1, true))
	}
}

// isWordy tells text, addresses and lists from single words, ids and dates.
func (p *profile) isWordy() bool {
	var letters, digits, breaks int
	for _, f := range p.fields {
		for _, r := range head(f.text(), surveyedText) {
			switch chars.ClassOf(r) {
			case chars.Digit:
				digits++
			case chars.Letter:
				letters++
			case chars.Unspaced:
				letters, breaks = letters+1, breaks+1
			default:
				if r != '_' {
					breaks++
				}
			}
		}
	}
	return letters > digits && (p.listed || !p.repeats || 2*breaks >= len(p.fields))
}

func newView(values []int32, categories int, binned bool) view {
	v := view{values, make([]float64, categories), binned}
	for _, value := range values {
		v.shares[value]++
	}
	for i := range v.shares {
		v.shares[i] /= float64(len(values))
	}
	return v
}

func (v view) rowsByValue() [][]int32 {
	rows := make([][]int32, len(v.shares))
	for row, value := range v.values {
		rows[value] = append(rows[value], int32(row))
	}
	return rows[1:]
}

// parts reports whether the field, used in this way, tells two rows apart.
func (p *profile) parts(u *use, pair [2]int32) bool {
	if u == nil {
		return false
	}
	a, b := pair[0], pair[1]
	return u.words && !p.repeats ||
		(u.value || u.words) && p.views[0].values[a] != p.views[0].values[b] ||
		slices.ContainsFunc(u.cuts, func(cut float64) bool { return (p.numbers[a] > cut) != (p.numbers[b] > cut) })
}

// quantiles returns the thresholds that part the values into bins of like size.
func (p *profile) quantiles(bins int) []float64 {
	var edges []float64
	for i := 1; i < bins; i++ {
		at := max(1, i*len(p.sorted)/bins)
		edges = append(edges, between(p.sorted[at-1], p.sorted[at]))
	}
	return slices.Compact(edges)
}

func between(a, b float64) float64 { return float64(a/2) + float64(b/2) }

// isSerial spots counters and clocks. In a file that is sorted by label they
// predict it perfectly, and say nothing about later inputs.
func (p *profile) isSerial(textFails bool) bool {
	if p.numbers == nil || p.repeats {
		return false
	}
	name := p.fields[0].entries[0].Name
	last := name[strings.LastIndexFunc(name, func(r rune) bool { return r < 0x80 && !unicode.IsLetter(r) })+1:]
	if slices.Contains([]string{"id", "seq", "ts", "timestamp"}, strings.ToLower(last)) || strings.HasSuffix(last, "Id") {
		return true
	}
	// Large and close together, as seconds since 1970 are.
	if low, high := p.sorted[0], p.sorted[len(p.sorted)-1]; low >= 1e9 && high < 1.5*low {
		return true
	}
	rises := 0
	for i := 1; i < len(p.rows); i++ {
		if p.numbers[p.rows[i]] > p.numbers[p.rows[i-1]] {
			rises++
		}
	}
	return !textFails && len(p.rows) >= fewRows && rises == len(p.rows)-1
}
