package markdown

import (
	"slices"
	"strings"
)

// FileLinks returns the links in blocks that may lead to a file, and perhaps
// others. Only the lines that hold a bracket go through Parse.
func FileLinks(blocks []Block) []Link {
	var (
		excerpt        strings.Builder
		starts, shifts []int // of each line in the excerpt, and from there to the body
		wanted         bool
	)
	for _, b := range blocks {
		if b.Kind == Code || b.Kind == Markup || !strings.Contains(b.Text, "]") {
			continue
		}
		wanted = wanted || MayLinkToFile(b.Text)
		offset := b.Offset
		for line := range strings.Lines(b.Text) {
			if content := strings.TrimLeft(line, " \t>"); strings.ContainsAny(content, "[]") {
				starts, shifts = append(starts, excerpt.Len()), append(shifts, offset+len(line)-len(content)-excerpt.Len())
				excerpt.WriteString(content)
			}
			offset += len(line)
		}
		excerpt.WriteString("\n\n")
	}
	if !wanted {
		return nil
	}
	links := Skim(excerpt.String(), MayLinkToFile).Links
	for i, link := range links {
		at, exact := slices.BinarySearch(starts, link.Offset)
		if !exact {
			at = max(at-1, 0)
		}
		links[i].Offset += shifts[at]
	}
	return links
}
