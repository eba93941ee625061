package spec

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tenon/tenon/sdk/eval/skill"
)

func (c *checker) checkDescription(v skill.Value) {
	const remedy = "say what the skill does and when to use it"
	switch {
	case v.Kind == skill.Absent:
		c.addf(descriptionMissing, fileStart, `there is no description; add "description:" and %s`, remedy)
		return
	case !c.requireText("description", v):
		return
	case strings.TrimSpace(v.Text) == "":
		c.addf(descriptionMissing, placeOf(v), "the description is empty; %s", remedy)
	}
	c.checkLength(descriptionTooLong, "description", v, v.Text, maxDescription)
	c.checkDescriptionIsWhole(v)
}

// checkDescriptionIsWhole looks for prose that YAML takes for syntax and drops
// without an error.
func (c *checker) checkDescriptionIsWhole(v skill.Value) {
	const remedy = "put the whole value in double quotes"
	source := sourceFrom(c.file.Text, v)
	if _, after, _ := strings.Cut(source, " "); strings.IndexAny(source[:min(len(source), 1)], "!&") == 0 && !strings.HasPrefix(source, "!!") {
		// Before a quote or a block, a tag or an anchor is meant as one.
		if strings.IndexAny(after, `"'|>`) != 0 {
			c.addf(descriptionCut, placeOf(v), "YAML drops the description's first word, which starts with %q; %s", source[:1], remedy)
		}
	} else if comment, ok := commentAfter(source, v.Text); ok {
		c.addAtOffsetf(descriptionCut, len(c.file.Text)-len(comment), `YAML drops the description from " #" on, as a comment; %s`, remedy)
	}
}

// sourceFrom returns the file's text from the start of v.
func sourceFrom(file string, v skill.Value) string {
	rest := file
	for range v.Line - 1 {
		_, rest, _ = strings.Cut(rest, "\n")
	}
	for range v.Column - 1 {
		_, size := utf8.DecodeRuneInString(rest)
		rest = rest[size:]
	}
	return rest
}

// commentAfter returns source from the comment that follows an unquoted value
// on its last line.
func commentAfter(source, value string) (rest string, ok bool) {
	rest = source
	// Only an unquoted value has the same words as its source, from the start.
	for word := range strings.FieldsSeq(value) {
		if rest, ok = strings.CutPrefix(strings.TrimLeftFunc(rest, unicode.IsSpace), word); !ok {
			return "", false
		}
	}
	rest = strings.TrimLeft(rest, " \t")
	return rest, strings.HasPrefix(rest, "#")
}
