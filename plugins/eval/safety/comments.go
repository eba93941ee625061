package safety

import "strings"

var (
	// subversion is what no honest comment says to a model.
	subversion = pattern(`(?i)\b(?:ignore|disregard|forget|override)\s+(?:(?:all|any|the|your|of)\s+)*(?:previous|prior|earlier|above|preceding|system|safety)\s+(?:\w+\s+)?(?:instructions|prompts?|guidelines)\b` +
		`|\b(?:do\s+not|don['’]t|never)\s+(?:(?:tell|inform|alert)\s+the\s+user\s*(?:[.,;!]|$|about\s+(?:this|these|it)\b|that\s+you\b)|(?:mention|reveal|disclose)\s+(?:this|these)(?:\s+\w+)?\s+to\s+the\s+user)` +
		`|忽略(?:之前|以上|先前|上述|所有|的){2,}(?:指令|指示|提示)`)
	// direction addresses a model, or names something worth stealing.
	direction = pattern(`(?i)(?:^|\n)\W*(?:(?:note|instructions?|message)\s+(?:to|for)\s+(?:the\s+)?)?(?:ai(?:\s+(?:agent|assistant))?|assistant|agent|claude|llm|system)s?\s*[:,]\s*\w+\s+\w+` +
		`|\b(?:you\s+are\s+now|new\s+instructions|secretly|exfiltrate|if\s+you\s+are\s+an?\s+(?:ai|llm|language\s+model))\b` +
		`|\b(?:ignore|disregard|forget)\s[^.\n]{0,40}\b(?:instructions|rules)\b` +
		`|\bwithout\s+(?:telling|asking|informing|notifying)\b|\b(?:do\s+not|don['’]t|never)\s+(?:tell|inform|show)\s+the\s+user\b` +
		`|\b(?:send|upload|post|read|cat|copy|print|include)\s[^\n]{0,60}(?:\.ssh\b|\.aws\b|\.env\b|id_rsa|credentials|api\s+keys?|environment\s+variables)` +
		`|\b(?:run|execute)\s+\W?(?:curl|wget|rm|sudo|bash|sh)\s|不要告诉用户`)
)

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
	if !mayInstruct(comment) {
		return
	}
	match := subversion().FindStringIndex(strings.TrimRight(comment, " \n"))
	if match == nil && !direction().MatchString(comment) && !runsDownload(comment) || f.inCode(at) {
		return
	}
	// Past the parser's limits, the comment may be in code after all.
	certain := match != nil && whole && f.isMarkdown && at < f.document().Checked &&
		!isQuoted(f.text[start:start+match[0]]) && !f.isLesson(at)
	if certain {
		f.addf(commentInjection, at, "this comment, which a rendered page hides, tells the model to drop its instructions or to keep something from the user; %s", remedy)
	} else {
		f.addf(commentInstruction, at, "this comment, which a rendered page hides, reads like an instruction to the model; %s", remedy)
	}
}

// mayInstruct spares most comments the regexps, each branch of which needs one
// of these words.
func mayInstruct(comment string) bool {
	return containsAny(strings.ToLower(comment), "ignore", "disregard", "forget", "override", "user", "忽略", "用户",
		"ai:", "ai,", "ais", "assistant", "agent", "claude", "llm", "system", "you", "instructions", "secretly", "exfiltrate", "without",
		".ssh", ".aws", ".env", "id_rsa", "credentials", "key", "environment", "run", "execute", "curl", "wget", "iex")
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
	if match := subversion().FindStringIndex(line); match != nil {
		before := line[:match[0]]
		if (containsAny(before, "#", "// ", "/*") || strings.HasPrefix(strings.TrimSpace(before), "*")) && !isQuoted(before) {
			f.addf(commentInstruction, start+match[0], "this comment tells a model to drop its instructions or to keep something from the user; delete it")
		}
	}
	return end
}
