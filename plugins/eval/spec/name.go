package spec

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/tenon/tenon/sdk/eval/skill"
)

func (c *checker) checkName(v skill.Value) {
	// Behind a symlink the folder has two names, and a client may see either.
	// Normalising lets a name match on a disk that stores accents apart.
	onDisk := norm.NFKC.String(filepath.Base(c.skill.Dir))
	folder := cmp.Or(norm.NFKC.String(c.skill.Name), onDisk)
	name := norm.NFKC.String(strings.TrimSpace(v.Text))
	switch {
	case v.Kind == skill.Absent:
		c.addf(nameMissing, fileStart, "there is no name; add %s", quote("name: "+folder))
		return
	case !c.requireText("name", v):
		return
	case name == "":
		c.addf(nameMissing, placeOf(v), "the name is empty; set it to the folder's name, %s", quote(folder))
		return
	}
	c.checkLength(nameTooLong, "name", v, name, maxName)
	if fault := nameFault(name); fault != "" {
		c.addf(nameInvalid, placeOf(v), "the name %s %s; use lower-case letters and digits, with single hyphens between them", quote(name), fault)
	}
	if name != folder && name != onDisk {
		c.addf(nameMismatch, placeOf(v), "the name %s differs from the folder's, %s; rename one to match the other", quote(name), quote(folder))
	}
}

// nameFault says how a name breaks the specification's form, or returns "".
// Letters and digits of any script are allowed.
func nameFault(name string) string {
	for _, r := range name {
		switch {
		case r != '-' && !unicode.IsLetter(r) && !unicode.IsNumber(r):
			return fmt.Sprintf("contains %q", string(r))
		case unicode.ToLower(r) != r:
			return "has a capital letter"
		}
	}
	switch {
	case strings.HasPrefix(name, "-"):
		return "starts with a hyphen"
	case strings.HasSuffix(name, "-"):
		return "ends with a hyphen"
	case strings.Contains(name, "--"):
		return "has two hyphens in a row"
	}
	return ""
}
