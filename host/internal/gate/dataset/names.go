package dataset

import (
	"slices"
	"strings"
	"unicode"
)

// What people call the two main columns, folded, the likeliest first.
var (
	textNames = []string{
		"text", "utterance", "sentence", "query", "message", "input", "question", "phrase", "example", "request", "prompt",
		"content", "body", "instruction", "review", "comment", "tweet", "texts", "utterances", "sentences", "messages",
		"inputtext", "messagetext", "userinput", "usermessage", "userquery", "userutterance",
	}
	labelNames = []string{
		"label", "intent", "category", "class", "decision", "decisionid", "labels", "labelname", "labeltext", "intentname",
		"classname", "target", "tag", "topic", "sentiment",
	}
)

// fold drops the letter case of a name, and whatever parts its words.
func fold(name string) string {
	return strings.Map(func(c rune) rune {
		if c == '_' || c == '-' || c == '\uFEFF' || c == '\u200B' || unicode.IsSpace(c) {
			return -1
		}
		return unicode.ToLower(c)
	}, name)
}

// likeliest returns the first of the wanted names that is among the folded
// ones, or "".
func likeliest(wanted, folded []string) string {
	for _, name := range wanted {
		if slices.Contains(folded, name) {
			return name
		}
	}
	return ""
}
