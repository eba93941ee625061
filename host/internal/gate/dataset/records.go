package dataset

import (
	"encoding/csv"
	"errors"
	"iter"
	"strings"
)

// A record is one row of a table. It has cells or an error.
type record struct {
	line  int
	cells []string
	err   error
}

// records yields the rows of a table, and goes on after a bad one.
func records(content string, comma rune) iter.Seq[record] {
	return func(yield func(record) bool) {
		rest, skipped := content, 0
		reader := newCSV(rest, comma)
		for {
			cells, err := reader.Read()
			var rec record
			var bad *csv.ParseError
			switch {
			case errors.As(err, &bad):
				// LazyQuotes over the whole file would let one stray quote
				// swallow the rows after it, so leniency ends with the line.
				var line string
				for range bad.StartLine {
					line, rest, _ = strings.Cut(rest, "\n")
				}
				skipped += bad.StartLine
				rec = looseRecord(line, comma, errors.Is(err, csv.ErrBareQuote) && bad.Line == bad.StartLine)
				rec.line, reader = skipped, newCSV(rest, comma)
			case err != nil: // the end, or a separator that csv refuses
				return
			default:
				line, _ := reader.FieldPos(0)
				rec = record{line: skipped + line, cells: cells}
			}
			if !yield(rec) {
				return
			}
		}
	}
}

func newCSV(content string, comma rune) *csv.Reader {
	reader := csv.NewReader(strings.NewReader(content))
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = comma, -1, comma != '\t'
	return reader
}

// looseRecord reads a line whose quotes are part of its text.
func looseRecord(line string, comma rune, insideCell bool) record {
	if comma == '\t' { // most programs write TSV with no quoting at all
		return record{cells: strings.Split(line, "\t")}
	}
	if !insideCell {
		return record{err: errors.New(`a quoted cell does not end at a separator; close it, and write a quote inside it as ""`)}
	}
	reader := newCSV(line, comma)
	reader.LazyQuotes = true
	cells, err := reader.Read()
	return record{cells: cells, err: err}
}
