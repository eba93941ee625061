package syntax

import (
	"errors"
	"flag"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"
)

func init() { _, _ = flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "2000") }

const uuid = "00000000-0000-4000-8000-000000000001"

var lines = []string{
	"text\n", "\n", "%% note\n", "@comment x\n", "  @answer { a: 1,\n b = [x, 'y\n'], c }\n", "@include \"a b.md\"\n", "@done", "\\@set\n",
	"```\n", "~~~ go\n", "@settings\n", "@inline {{$1}}.md\n", "<!-- answer-" + uuid + ":begin +completed+ { p: q }  -->\n", "<!-- answer-" + uuid + ":end  {}  -->\n",
}

// checkParse reports whether the text parsed.
func checkParse(t interface{ Fatalf(string, ...any) }, source string) bool {
	if escaped := Escape(source); Unescape(escaped) != source {
		t.Fatalf("%q unescapes to %q", escaped, Unescape(escaped))
	} else if doc, err := Parse("", escaped); err != nil || len(doc.Nodes) > 1 || len(doc.Nodes) == 1 && doc.Nodes[0].Kind != Text {
		t.Fatalf("%q is more than text: %v", escaped, err)
	}
	doc, err := Parse("", source)
	if err != nil {
		if placed, ok := errors.AsType[*Error](err); !ok || placed.Line < 1 || placed.Column < 1 || placed.Line > strings.Count(source, "\n")+1 {
			t.Fatalf("misplaced: %v", err)
		}
		return false
	}
	if got := Source(doc.Nodes); got != source {
		t.Fatalf("wrote %q", got)
	}
	Walk(doc.Nodes, func(n *Node) {
		if n.Kind == Tag || n.Kind == Anchor {
			checkWrite(t, Directive{Name: Inline, UUID: uuid, Status: "completed", Params: n.Params, Args: n.Args})
		}
	})
	return true
}

// checkWrite wants an anchor's values back, give or take quotes and the spelling of numbers.
func checkWrite(t interface{ Fatalf(string, ...any) }, d Directive) {
	doc, err := Parse("", d.WriteBegin()+d.WriteEnd())
	if err != nil {
		t.Fatalf("%v in %s", err, d.WriteBegin())
	}
	bySense := cmp.FilterValues(func(a, b Value) bool { return a.Type == Scalar && b.Type == Scalar }, cmp.Comparer(func(a, b Value) bool {
		x, okX := a.Number()
		y, okY := b.Number()
		return a.Text == b.Text || okX && okY && x == y
	}))
	if diff := cmp.Diff(d, doc.Nodes[0].Directive, bySense, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("%s\n%s", d.WriteBegin(), diff)
	}
}

func TestParseThenWriteIsTheIdentity(t *testing.T) {
	parsed := 0
	rapid.Check(t, func(t *rapid.T) {
		pieces := rapid.SliceOfN(rapid.OneOf(rapid.SampledFrom(lines), rapid.SampledFrom(lines), rapid.String()), 0, 10).Draw(t, "pieces")
		if checkParse(t, strings.Join(pieces, "")) {
			parsed++
		}
	})
	if parsed < 100 { // -short runs a fifth as many
		t.Errorf("only %d texts parsed", parsed)
	}
}

func scalars() *rapid.Generator[Value] {
	return rapid.Custom(func(t *rapid.T) Value {
		pieces := []string{"a", "n", "1", ".", "-", "-->", "\\", "'", `"`, "\n", "\r", "\t", " ", ",", "{{", "}}", "{", "]", ":", "é", "+", "\n@done\n"}
		v := bareWord(strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 6).Draw(t, "text"), ""))
		v.Quote = rapid.SampledFrom([]byte{0, '"', '\''}).Draw(t, "quote")
		return v
	})
}

func objects(depth int) *rapid.Generator[map[string]Value] {
	values := scalars()
	if depth > 0 {
		values = rapid.OneOf(values, rapid.Map(objects(depth-1), func(o map[string]Value) Value { return Value{Type: Map, Object: o} }))
	}
	lists := rapid.Map(rapid.SliceOfN(values, 0, 3), func(list []Value) Value { return Value{Type: List, List: list} })
	return rapid.MapOfN(rapid.SampledFrom([]string{"a", "b_2", "é"}), rapid.OneOf(values, lists, rapid.Just(Value{Type: Flag})), 0, 3)
}

func TestValuesReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		checkWrite(t, Directive{Name: Inline, UUID: uuid, Params: objects(2).Draw(t, "params"), Args: rapid.SliceOfN(scalars(), 0, 3).Draw(t, "args")})
	})
}

func TestErrorsHaveAPlace(t *testing.T) {
	begin := "<!-- task-" + uuid + ":begin -->\n"
	for source, want := range map[string]string{
		"é\n@set { é: 1 b }\n":                    "f:2:13: expected a comma",
		"@set { a: [\n\n":                         "f:1:11: this is never closed",
		"@set { a: " + strings.Repeat("[", 10000): "nest more than",
		strings.Repeat(begin, 10000):              "f:101:1: anchors nest",
		"a\n<!-- task-" + uuid + ":end -->\n":     "f:2:1: this end of an anchor has no beginning",
		"<!-- set-" + uuid + ":begin -->\n":       "only answer, inline and task",
	} {
		if _, err := Parse("f", source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: %v, want %s", source, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, line := range append(lines, lines[12]+"```\n"+lines[13], "@set { a: -1.50, b: {c: [d,]}, e: '\\\\n' } f.5 '-->'\n") {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, source string) { checkParse(t, source) })
}
