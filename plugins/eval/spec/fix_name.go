package spec

import (
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/tenon/tenon/sdk/eval/skill"
)

// mendName changes only a name that is an error, so the skill was not valid.
func (m *mender) mendName() {
	faults, _ := m.faults(m.source)
	if faults[nameMissing]+faults[nameInvalid]+faults[nameMismatch]+faults[nameTooLong] == 0 {
		return
	}
	fields, _ := parseFields(m.source)
	old := fields.Get("name")
	// The folder's own name comes before that of a symlink, which others may lack.
	candidates := []string{norm.NFKC.String(filepath.Base(m.skill.Dir)), norm.NFKC.String(m.skill.Name), hyphenate(old.Text)}
	i := slices.IndexFunc(candidates, isValidName)
	if i < 0 || candidates[i] == old.Text {
		return
	}
	name := candidates[i]
	// Without quotes, a name such as 404 or null is not text.
	for _, written := range []string{name, `"` + name + `"`} {
		source := withName(m.source, old, written)
		mended, _ := parseFields(source)
		if got := mended.Get("name"); got.Kind == skill.String && got.Text == name && sameApartFromName(fields, mended) {
			m.source, m.changes = source, append(m.changes, "set the name to "+quote(name))
			return
		}
	}
}

func isValidName(name string) bool {
	return name != "" && nameFault(name) == "" && utf8.RuneCountInString(name) <= maxName && norm.NFKC.IsNormalString(name)
}

// hyphenate mends case and separators. Any other character stays, since
// dropping it could change the meaning, as in "C++".
func hyphenate(name string) string {
	words := strings.FieldsFunc(strings.ToLower(norm.NFKC.String(name)), func(r rune) bool {
		return unicode.IsSpace(r) || unicode.Is(unicode.Pd, r) || strings.ContainsRune("_.:/", r)
	})
	return strings.Join(words, "-")
}

// withName writes a name in the place of old, keeping its quotes and comment.
// It leaves source alone if old spans lines or has escapes.
func withName(source string, old skill.Value, name string) string {
	if old.Kind == skill.Absent {
		opening, rest, _ := strings.Cut(source, "\n")
		return opening + "\nname: " + name + "\n" + rest
	}
	rest := sourceFrom(source, old)
	before := source[:len(source)-len(rest)]
	if old.Kind == skill.Null {
		if strings.HasSuffix(before, ":") {
			before += " "
		}
		return before + name + strings.TrimLeft(rest, "~nulNUL")
	}
	for _, mark := range []string{`"`, "'", ""} {
		if after, ok := strings.CutPrefix(rest, mark+old.Text+mark); ok {
			return before + mark + name + mark + after
		}
	}
	return source
}

// sameApartFromName guards against an alias that would carry the change along.
func sameApartFromName(a, b skill.Value) bool {
	others := func(v skill.Value) []skill.Field {
		return slices.DeleteFunc(slices.Clone(v.Fields), func(f skill.Field) bool { return f.Key == "name" })
	}
	return slices.EqualFunc(others(a), others(b), sameField)
}

func sameField(a, b skill.Field) bool { return a.Key == b.Key && sameValue(a.Value, b.Value) }

func sameValue(a, b skill.Value) bool {
	return a.Kind == b.Kind && a.Text == b.Text && slices.EqualFunc(a.Items, b.Items, sameValue) && slices.EqualFunc(a.Fields, b.Fields, sameField)
}
