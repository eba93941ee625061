package safety

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/tenon/tenon/sdk/eval"
)

const header = "---\nname: demo\ndescription: Shows a thing.\n---\n"

func skillAt(dir string) eval.Skill {
	return eval.Skill{Dir: dir, File: filepath.Join(dir, "SKILL.md"), Name: filepath.Base(dir)}
}

func run(t testing.TB, s eval.Skill) eval.Result {
	t.Helper()
	result, err := provider{}.Run(t.Context(), s, eval.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// newSkill writes a sound skill, and then the given files.
func newSkill(t testing.TB, files map[string]string) eval.Skill {
	t.Helper()
	s := skillAt(filepath.Join(t.TempDir(), "demo"))
	write(t, s.File, header)
	for name, contents := range files {
		write(t, filepath.Join(s.Dir, filepath.FromSlash(name)), contents)
	}
	return s
}

func write(t testing.TB, path, contents string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(contents), 0o644); err != nil {
		t.Fatal(err)
	}
}

// places lists the findings as "code file:line:column".
func places(result eval.Result) string {
	var all []string
	for _, f := range result.Findings {
		all = append(all, fmt.Sprintf("%s %s:%d:%d", f.Code, f.File, f.Line, f.Column))
	}
	return strings.Join(all, ", ")
}

const (
	capitals      = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"
	alphanumerics = capitals + "abcdefghijklmnopqrstuvwxyz0189"
)

// drawn makes the random part of a credential, so that none is committed.
func drawn(random *rand.Rand, alphabet string, n int) string {
	b := make([]byte, n)
	for i := range b {
		b[i] = alphabet[random.IntN(len(alphabet))]
	}
	return string(b)
}

func noise(n int) string { return drawn(rand.New(rand.NewPCG(1, uint64(n))), alphanumerics, n) }

func encoded(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }

// shifted writes ASCII as the invisible characters from base on.
func shifted(base rune, s string) string {
	return strings.Map(func(r rune) rune { return base + r }, s)
}

func inUTF16(s string) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune(s)) {
		data = binary.LittleEndian.AppendUint16(data, unit)
	}
	return string(data)
}
