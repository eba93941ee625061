package borrow

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/tenon/tenon/sdk/eval"
	"github.com/tenon/tenon/sdk/eval/skill"
)

func TestSkillReadsAsReadDoesAndMessagesLast(t *testing.T) {
	path := filepath.Join(t.TempDir(), "SKILL.md")
	var messages, texts []string
	for _, content := range []string{"first\n", "other\n", "", "no end", "\uFEFFa\r\n", "\xFF\xFEa\x00\n\x00", "\xFF\n", strings.Repeat("long\n", 20_000)} {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		want, wantErr := skill.Read(path)
		result, err := Skill(path, func(got *skill.File) (eval.Result, error) {
			if !reflect.DeepEqual(got, want) {
				t.Errorf("%.20q is read differently", content)
			}
			return eval.Result{Findings: []eval.Finding{{Message: got.Text}}}, nil
		})
		if !reflect.DeepEqual(err, wantErr) {
			t.Fatalf("%.20q: got %v, want %v", content, err, wantErr)
		}
		if err == nil {
			messages, texts = append(messages, result.Findings[0].Message), append(texts, want.Text)
		}
	}
	if !reflect.DeepEqual(messages, texts) {
		t.Error("a later read changed a message")
	}
}
