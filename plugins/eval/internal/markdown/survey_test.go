package markdown

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func checkSkim(t *testing.T, body string) {
	t.Helper()
	toFiles := func(links []Link) []Link {
		return slices.DeleteFunc(links, func(l Link) bool {
			return strings.HasPrefix(l.Destination, "http") || strings.HasPrefix(l.Destination, "#")
		})
	}
	got, want := Skim(body, MayLinkToFile), Parse(body)
	if !slices.Equal(toFiles(got.Links), toFiles(want.Links())) || !slices.Equal(got.UnclosedFences, want.UnclosedFences) || got.Checked != want.Checked {
		t.Fatalf("%q\nSkim:  %v\nParse: %v %v %d", body, got, want.Links(), want.UnclosedFences, want.Checked)
	}
}

func TestSkimAgreesWithParse(t *testing.T) {
	starts := []string{"", "", "", "", "", "", " ", "  ", "    ", "\t", "- ", "1. ", "> ", "\r", strings.Repeat(">", maxDepth-1)}
	contents := []string{
		"", "", "text", "text", "text", "# h", "===", "---", "-", "```", "```", "```go", "````", "~~~", "``` ", "`", "a ``` b", "> a", "\u00A0```",
		"[a](x.md)", "[a](https://x)", "[a](", "x.md)", "[r]", "[r]: y.md", "[r]:", "[", "<!--", "-->", "<pre>", "</pre>", "<code>", "</code>", "<b>",
	}
	random := rand.New(rand.NewPCG(1, 2))
	abridged := 0
	for range 20_000 {
		var b strings.Builder
		for range 1 + random.IntN(10) {
			b.WriteString(starts[random.IntN(len(starts))] + contents[random.IntN(len(contents))] + "\n\n"[random.IntN(2):])
		}
		checkSkim(t, b.String())
		if e := abridge(b.String(), MayLinkToFile); len(e.gaps) > 0 && e.gapsAreSound(Parse(string(e.text)).Root) {
			abridged++
		}
	}
	if abridged < 2000 {
		t.Errorf("only %d samples had a gap, too few to show much", abridged)
	}
}

func FuzzSkim(f *testing.F) {
	for _, tc := range linkCases {
		f.Add(tc.body + "\ntext\n\n" + tc.body)
	}
	for _, tc := range fenceCases {
		f.Add(tc.body + "\ntext\n\n" + tc.body)
	}
	f.Fuzz(func(t *testing.T, body string) {
		const withinWorkLimit = 4 << 10
		checkSkim(t, body[:min(len(body), withinWorkLimit)])
	})
}
