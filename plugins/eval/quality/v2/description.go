package quality

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tenon/tenon/sdk/eval/skill"
)

const (
	maxDescription = 1024 // characters
	// A description with fewer terms than this could be that of any skill.
	minDescriptionTerms = 2
	// Real descriptions list formats and products, so only a long run counts.
	descriptionPaddingRun = 20
)

func (c *checker) checkDescription(fields skill.Value) *subject {
	v := sharedVocabulary()
	name, field := fields.Get("name"), fields.Get("description")
	if slices.Contains(vagueNames, name.Text) {
		c.addf(nameVague, placeOf(name), "the name %s could be that of any skill; name it after its task, such as reviewing-migrations", quote(name.Text))
	}
	about := &c.about
	p := &c.passage
	p.read(name.Text, v, false)
	about.state(p.terms)
	nameTerms := about.weights.size

	at, content := placeOf(field), strings.TrimSpace(field.Text)
	if content == "" {
		c.addf(descriptionMissing, at, "there is no description, so no agent will choose the skill; say what it does and when to use it")
		return about
	}
	tooLong := utf8.RuneCountInString(content) > maxDescription
	if tooLong {
		content = string([]rune(content)[:maxDescription]) // as a client would
	}
	all := sentences(content)
	about.language = languageOf(all[0], v)
	known := about.language != unlisted

	stated := map[term]bool{}
	padded, saysWhen := false, false
	for i, sentence := range all {
		p.read(sentence, v, known)
		listsPhrases := strings.ContainsAny(sentence, `"'“「`)
		padded = padded || p.isFiller() || p.bareRun >= descriptionPaddingRun && !listsPhrases || i > 0 && slices.Contains(all[:i], sentence) && p.words > 3
		if p.isFiller() {
			break
		}
		cued := findCues(sentence)
		if i == 0 || p.isSentence() {
			if cut := cued.withoutCuedList(v); cut != sentence {
				p.read(cut, v, known)
			}
			for _, t := range p.terms {
				stated[t] = true
			}
			about.state(p.terms)
		}
		saysWhen = saysWhen || known && cued.givesOccasion(v)
	}
	if isPlaceholder(content, name.Text, len(stated)) {
		c.addf(descriptionPlaceholder, at, "the description %s is a placeholder; say what the skill does and when to use it", quote(content))
		return about
	}
	if len(stated) < minDescriptionTerms || about.weights.size == nameTerms {
		c.addf(descriptionVague, at, "the description says little that the name does not; name the task and the things that it works on")
	}
	if known {
		c.checkWording(fields, all[0], saysWhen)
	} else {
		c.addf(languageUnjudged, at, "the checks on wording do not know this language and are left out; see for yourself that the description says what and when")
	}
	if padded {
		c.addf(descriptionPadded, at, "the description holds filler or a run of keywords, and is loaded in every conversation; replace that with a sentence")
	}
	if tooLong {
		c.addf(descriptionTooLong, at, "the description is over %d characters, where clients cut or refuse it; move detail into the body", maxDescription)
	}
	return about
}

func (c *checker) checkWording(fields skill.Value, firstSentence string, saysWhen bool) {
	at, opening := placeOf(fields.Get("description")), spaced(firstSentence)
	// A model never chooses a skill that only a person may invoke.
	manual := fields.Get("disable-model-invocation").Text == "true"
	if !saysWhen && !manual && strings.TrimSpace(fields.Get("when_to_use").Text) == "" {
		c.addf(descriptionNoWhen, at, `the description does not say when to use the skill, and an agent chooses by it alone; add a sentence such as "Use when ..." that names the situation`)
	}
	if startsWithAny(opening, whenOpenings) || containsAny(firstClause(firstSentence), whenEndings) {
		c.addf(descriptionWhenFirst, at, "the description opens with when to use the skill, not with what it does; put a sentence on that first")
	}
	if startsWithAny(opening, personalOpenings) {
		c.addf(descriptionVoice, at, `the description goes into the system prompt, where "I" and "you" mislead; write it in the third person`)
	}
}

func firstClause(sentence string) string {
	if i := strings.IndexAny(sentence, "：:；"); i >= 0 {
		return sentence[:i]
	}
	return sentence
}

// givesOccasion reports whether a sentence has a clause that names a situation.
// A cue alone, as in "use when needed", names none.
func (s cuedSentence) givesOccasion(v *vocabulary) bool {
	sentence, words := s.text, s.words
	var p passage
	for _, found := range s.leading {
		cue, i := found.cue, found.offset
		p.read(words[i+len(cue):], v, true)
		opens := strings.Count(words[:i], " ") <= 3 // as in "Use this skill when"
		if len(p.terms) > 0 && !p.isFiller() && (p.grammar || opens) &&
			(cue[0] != ' ' || hasClause(sentence, len(strings.Fields(words[:i+len(cue)])), v)) {
			return true
		}
		// Triggers are often given as a list of quoted phrases.
		if p.words > 1 && strings.Count(sentence, `"`)+strings.Count(sentence, "'") >= 4 {
			return true
		}
	}
	if len(words) == utf8.RuneCountInString(words) {
		return false // no closing cue is in ASCII
	}
	for _, cue := range closingCues {
		if i := strings.LastIndex(words, cue); i >= 0 {
			start := max(strings.LastIndex(words[:i], " 当"), 0)
			if p.read(words[start:i+len(cue)], v, true); len(p.terms) > 0 && p.isSentence() {
				return true
			}
		}
	}
	return false
}

// isPlaceholder goes by the opening where it can, which more text cannot mend.
func isPlaceholder(content, name string, terms int) bool {
	words := spaced(content)
	if rest, ok := strings.CutPrefix(words, " todo "); ok {
		return !startsWithAny(" "+rest, todoSubjects) && languageOf(content, sharedVocabulary())&(spanish|portuguese) == 0 ||
			strings.Contains(content[:min(len(content), 8)], ":")
	}
	bracketed := strings.HasPrefix(content, "{{") ||
		(content[0] == '[' || content[0] == '<') && strings.IndexAny(content, "]>") == len(content)-1
	return bracketed || startsWithAny(words, placeholderOpenings) || words == spaced(name) ||
		terms == 0 && strings.Count(words, " ") <= 4
}
