package document_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/tenon/tenon/host/internal/document/state"
	"github.com/tenon/tenon/host/internal/document/workspace"
)

// vespeState is an answer's state as vespe writes it, less some fields.
func vespeState(status, context, reply string, without ...string) string {
	fields := map[string]string{
		"status": status, "query": "---\nUser:\n" + context, "raw_reply": reply, "reply": reply,
		"context_hash": state.Hash(context), "reply_hash": state.Hash(reply),
	}
	for _, name := range without {
		delete(fields, name)
	}
	data, _ := json.MarshalIndent(fields, "", "  ")
	return string(data)
}

func TestVespesFinishedProjectRests(t *testing.T) {
	const shell = "{\n\tdynamic,\n\tprovider: \"some-cli -y | tee log\"\n}"
	context := "Notes\nShared\nCopied\nQ\n"
	project := files{
		".vespe/.vespe_root":               "",
		".vespe/.meta/project_config.json": `{"editor_interface": "VSCode", "git_integration_enabled": true, "aux_paths": ["lib\\md"]}`,
		".vespe/contexts/sub/notes.md":     "Notes\n", "lib/md/shared.md": "Shared\n", ".vespe/contexts/out/a.txt": "Filed\n",
		".vespe/contexts/talk.md": "@include \"Sub\\Notes.md\"\n@include shared.md\n" + anchor("inline", 1, "+completed+ {} gone.md", "Copied\n") +
			"Q\n" + anchor("answer", 2, "+completed+ "+shell, "A\n%% and more\n") +
			"@forget\nQ\n" + anchor("answer", 3, "+completed+ "+shell, "No hashes\n") +
			anchor("answer", 4, " { provider: x }", "No status\n") + anchor("answer", 5, "+completed+ { output: out/a.txt }", "") +
			anchor("answer", 6, "+edited+ "+shell, "Mine\n") +
			"@forget\nGoal\n" + anchor("task", 7, "+waiting+ {}", "Done\n") + "Step\n" + anchor("answer", 8, "+completed+ "+shell, "Stepped\n"),
		stateOf("inline", 1): `{"status": "Completed"}`,
		stateOf("answer", 2): vespeState("Completed", context, "A\n%% and more\n"),
		stateOf("answer", 3): vespeState("Completed", "Q\n", "No hashes\n", "context_hash", "reply_hash", "raw_reply", "query"),
		stateOf("answer", 4): vespeState("Completed", "", "No status\n", "reply_hash"),
		stateOf("answer", 5): vespeState("Completed", "", "Filed\n"),
		stateOf("answer", 6): vespeState("Edited", "", "Theirs\n"),
		stateOf("task", 7):   `{"status": "Waiting", "eating_end": {"offset": 0, "line": 0, "column": 0}}`,
		stateOf("answer", 8): vespeState("Completed", "Goal\nA sentence of vespe's.\nStep\n", "Stepped\n"),
	}
	for _, windows := range []bool{false, true} {
		d := newDesk(t, "", project)
		for name, contents := range project {
			if windows {
				d.write(name, "\uFEFF"+strings.ReplaceAll(contents, "\n", "\r\n"))
			}
		}
		var err error
		d.job.Workspace, d.job.Path, err = workspace.Open(d.dir, "talk")
		d.must(err)
		d.rests()
		d.same(d.warnings, []string(nil))

		d.edit("lib/md/shared.md", "Shared", "Changed")
		d.edit(".vespe/contexts/talk.md", "Goal", "Aim")
		d.same(len(d.collect().Pending), 2)
		d.fails("never runs a command")
		d.job.Providers = map[string]string{"some-cli -y | tee log": "other"}
		d.run(2)
		d.lacks(d.read(".vespe/contexts/talk.md"), "Stepped")
		d.rests()
	}
}

func TestVespesUnfinishedAnswersResume(t *testing.T) {
	for _, c := range []struct{ anchor, body, state, reply, want string }{
		{"created", "", "JustCreated", "", "Reply 1.\n"},
		{"starting", "", "NeedProcessing", "", "Reply 1.\n"},
		{"processing", "Ha\n", "Processing", "", "Reply 1.\n"},
		{"interrupted", "Ha\n", "Interrupted", "Ha\n", "Reply 1.\n"},
		{"repeat", "Old\n", "Repeat", "Old\n", "Reply 1.\n"},
		{"injection", "Ha\n", "NeedInjection", "Half\n@answer", "Half\n@answer\n"},
		{"processing", "Ha\n", "Completed", "Half\n", "Half\n"}, // it saves the state first
	} {
		d := newDesk(t, "Q\n"+anchor("answer", 1, "+"+c.anchor+"+ {}", c.body), files{stateOf("answer", 1): vespeState(c.state, "Q\n", c.reply)})
		d.same(len(d.collect().Pending), 1)
		d.same(d.run(strings.Count(c.want, "Reply")), "Q\n\n"+c.want)
		d.rests()
	}
}

func TestNewerStateIsRefused(t *testing.T) {
	newDesk(t, anchor("answer", 1, "+completed+ {}", "A\n"), files{stateOf("answer", 1): `{"tenon_version": 99}`}).fails("upgrade tenon")
}
