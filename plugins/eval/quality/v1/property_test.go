package quality

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tenon/tenon/sdk/eval/skill"
)

// awkwardSkills joins the pieces that the rubric reacts to, in any order.
func awkwardSkills() *rapid.Generator[string] {
	words := slices.Concat(imperatives, triggers, []string{
		"output", "response", "Title", "x", "_", "7", "é", "😀", "TODO", "??", "Creates", "chec\u212A", "lin\u212A", "F\u0130X", "\u017Fee",
	})
	for _, k := range keywords() {
		words = append(words, k.text, strings.ToUpper(k.text))
	}
	piece := rapid.OneOf(
		rapid.SampledFrom(words),
		rapid.SampledFrom([]string{" ", "\n", "\n", "\n\n", "\t", "\r", "\u00A0", "\u0085", "\u2028", "\u2029", "\u3000", "\uFEFF"}),
		rapid.SampledFrom([]string{"\n#", "\n# ", "#", "######", "\n-", "*", "\n1.", ".", "`", "```", "---", `"`, "'", "\nDo", "rm "}),
		rapid.SampledFrom([]string{" ", strings.Repeat("w ", 5), strings.Repeat("w\n", 29), strings.Repeat("w ", 59)}),
	)
	run := func(limit int) *rapid.Generator[string] {
		return rapid.Map(rapid.SliceOfN(piece, 0, limit), func(pieces []string) string { return strings.Join(pieces, "") })
	}
	key := rapid.SampledFrom([]string{
		"name: ", "description:", "description: ", "version: ", "license: ", "author:", "metadata:", "metadata:\n  version:",
		"  version: ", " creator: ", "  ", "description: >-\n  ", "name: |\n ",
	})
	value := rapid.OneOf(run(6), rapid.SampledFrom([]string{"", "demo", `"demo "`, `""`, "0.0.0", "|"}))
	return rapid.Custom(func(t *rapid.T) string {
		text := rapid.SampledFrom([]string{"---\n", "---\n", " --- \n", "x\n---\n", ""}).Draw(t, "opening")
		for range rapid.IntRange(0, 6).Draw(t, "fields") {
			text += key.Draw(t, "key") + value.Draw(t, "value") + "\n"
		}
		text += rapid.SampledFrom([]string{"---\n", "---\n", "\t---\n", ""}).Draw(t, "closing")
		return text + run(20).Draw(t, "body") + run(20).Draw(t, "more")
	})
}

func checkAgainstReference(t *testing.T, content string) {
	t.Helper()
	file, err := skill.Decode("SKILL.md", []byte(content))
	if err != nil {
		return
	}
	got := categoryScores(score(file, demoFolder))
	if want := referenceScores(file.Text, demoFolder.name); !slices.Equal(got, want) {
		t.Fatalf("%q scores %v, but %v by the reference", file.Text, got, want)
	}
}

func TestAgreesWithReference(t *testing.T) {
	skills := awkwardSkills()
	for seed := range 3000 {
		checkAgainstReference(t, skills.Example(seed))
	}
}

func FuzzAgreesWithReference(f *testing.F) {
	skills := awkwardSkills()
	for seed := range 20 {
		f.Add(skills.Example(seed))
	}
	f.Fuzz(checkAgainstReference)
}

func TestMatcherFindsEveryKeywordAtEveryOffset(t *testing.T) {
	m := cueMatcher()
	const padding = 90 // enough for a keyword to straddle each pair of lanes
	for index, k := range m.keywords {
		for before := range padding + 1 {
			text := strings.Repeat("\xff", before) + strings.ToUpper(k.text) + strings.Repeat(".", padding-before)
			found := false
			m.scan(text, func(i uint8, end int) {
				if !strings.HasSuffix(text[:end], strings.ToUpper(m.keywords[i].text)) {
					t.Fatalf("%q: found %q where it is not", text, m.keywords[i].text)
				}
				found = found || int(i) == index
			})
			if !found {
				t.Fatalf("%q: missed %q", text, k.text)
			}
		}
	}
}

func BenchmarkNewMatcher(b *testing.B) {
	for b.Loop() {
		newMatcher(keywords())
	}
}
