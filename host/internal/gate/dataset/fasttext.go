package dataset

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

const fastTextPrefix = "__label__"

func isFastTextLabel(word string) bool { return strings.HasPrefix(word, fastTextPrefix) }

func (r *reader) fastText(content string) { r.eachLine(content, fastTextRow) }

func fastTextRow(line string) (row Row, err error) {
	words := strings.Fields(line)
	at := slices.IndexFunc(words, isFastTextLabel)
	if at < 0 || words[at] == fastTextPrefix {
		return row, errors.New("the line has no label; start it with " + fastTextPrefix + "NAME")
	}
	row.Label = Normal(words[at][len(fastTextPrefix):])
	count := len(words)
	if words = slices.DeleteFunc(words, isFastTextLabel); len(words) < count-1 {
		return row, fmt.Errorf("the line has %d labels, and a gate makes one decision; keep one", count-len(words))
	}
	row.Input, err = Encode(strings.Join(words, " "), nil, nil)
	return row, err
}
