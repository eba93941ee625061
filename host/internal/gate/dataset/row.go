// Package dataset reads labelled rows as people save them, and encodes every
// input to a gate in one way.
package dataset

import "github.com/tenon/tenon/sdk/policy"

// A Row is an input with its right answer.
type Row struct {
	// Line is where the row starts in its file, from 1.
	Line int
	policy.Input
	// Label is empty if the input is out of scope.
	Label string
	// Slots holds values as Field does.
	Slots map[string]string
}
