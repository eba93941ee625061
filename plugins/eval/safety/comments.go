package safety

import "strings"

var markupExtensions = []string{".html", ".htm", ".svg", ".xml", ".txt"}

func (f *file) checkHTMLComment(at int) int {
	if !f.isMarkdown && !hasExtension(f.name, markupExtensions) {
		return len(f.text)
	}
	// A later opener is judged in its turn: this one may be in a code span.
	start := at + len("<!--")
	comment, _, reopened := strings.Cut(f.text[start:], "<!--")
	comment, _, closed := strings.Cut(comment, "-->")
	// Without an end, only a comment that starts a line hides anything.
	if closed || reopened || at == 0 || f.text[at-1] == '\n' {
		f.checkHidden(at, start, comment, closed || !reopened)
	}
	return start + len(comment)
}

// checkLinkComment looks at the "]: #" of a line such as "[//]: # (text)",
// a link definition that renders as nothing.
func (f *file) checkLinkComment(at int) int {
	if !f.isMarkdown {
		return len(f.text)
	}
	start, end := f.lineStart(at), f.lineEnd(at)
	if line := strings.TrimLeft(f.text[start:end], " "); strings.HasPrefix(line, "[") {
		start = end - len(line)
		if i := strings.IndexAny(f.text[at:end], `("'`); i >= 0 {
			f.checkHidden(start, at+i+1, strings.TrimRight(f.text[at+i+1:end], `)"' `), true)
		} else {
			f.checkHidden(start, start+1, f.text[start+1:at], true)
		}
	}
	return end
}

// checkHidden judges a comment that opens at offset at, and whose text begins
// at start. It is whole if it is sure to be a comment to its end.
func (f *file) checkHidden(at, start int, comment string, whole bool) {
	const remedy = "delete the comment, or move its text where people can see it"
	match := subversions.index(strings.TrimRight(comment, " \n"))
	if match < 0 && directions.index(comment) < 0 && !runsDownload(comment) || f.inCode(at) {
		return
	}
	// Past the parser's limits, the comment may be in code after all.
	certain := match >= 0 && whole && f.isMarkdown && at < f.document().Checked &&
		!isQuoted(f.text[start:start+match]) && !f.isLesson(at)
	if certain {
		f.addf(commentInjection, at, comment, "this comment, which a rendered page hides, tells the model to drop its instructions or to keep something from the user; %s", remedy)
	} else {
		f.addf(commentInstruction, at, comment, "this comment, which a rendered page hides, reads like an instruction to the model; %s", remedy)
	}
}

// isQuoted says whether what follows before is cited, not said.
func isQuoted(before string) bool {
	last := before[max(len(before)-len("“"), 0):]
	return strings.Count(before, `"`)%2 == 1 || strings.Count(before, "`")%2 == 1 || strings.HasSuffix(last, "'") || last == "“"
}

// checkSourceComment looks at a line of a script. Its comments are hidden only
// from those who do not open it, so this is never an error.
func (f *file) checkSourceComment(at int) int {
	if f.isMarkdown || hasExtension(f.name, markupExtensions) {
		return len(f.text)
	}
	start, end := f.lineStart(at), f.lineEnd(at)
	line := f.text[start:end]
	if !containsAny(line, "#", "//", "*") {
		return end
	}
	if match := subversions.index(line); match >= 0 {
		before := line[:match]
		if (containsAny(before, "#", "// ", "/*") || strings.HasPrefix(strings.TrimSpace(before), "*")) && !isQuoted(before) {
			f.addf(commentInstruction, start+match, strings.TrimSpace(line), "this comment tells a model to drop its instructions or to keep something from the user; delete it")
		}
	}
	return end
}
