package plugintest

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"

	"github.com/tenon/tenon/sdk"
	"github.com/tenon/tenon/sdk/eval"
)

const skillFile = "SKILL.md"

// An EvalInput is a skill, and a user's settings for the provider.
type EvalInput struct {
	// Name is the name of the skill's folder. It defaults to "example".
	Name string
	// SkillMD is the text of SKILL.md.
	SkillMD string
	// Files holds the skill's other files, by paths with forward slashes.
	Files map[string]string
	// Options are as a user would write them in tenon.yaml.
	Options map[string]any
	// Threshold is the user's lowest passing score, if any.
	Threshold *int
	// Model answers a provider that requires "llm".
	Model Model
}

// Eval writes a skill into a temporary folder, has the plugin evaluate it, and
// removes the folder. The outcome is as the plugin sent it. The provider's own
// error or panic is an *sdk.CallError.
func Eval(ctx context.Context, p sdk.Plugin, in EvalInput) (eval.Outcome, error) {
	values, err := configure(p, eval.Kind, in.Options)
	if err != nil {
		return eval.Outcome{}, err
	}
	parent, err := os.MkdirTemp("", "plugintest")
	if err != nil {
		return eval.Outcome{}, err
	}
	defer os.RemoveAll(parent)
	target, err := in.write(parent)
	if err != nil {
		return eval.Outcome{}, err
	}
	conn, stop, err := connectWithModel(p, in.Model)
	if err != nil {
		return eval.Outcome{}, err
	}
	defer stop()
	client := eval.NewClient(conn)
	defer client.Close()
	return client.Evaluate(ctx, target, eval.Options{Values: values, Threshold: in.Threshold})
}

func (in EvalInput) write(parent string) (eval.Skill, error) {
	name := cmp.Or(in.Name, "example")
	if !filepath.IsLocal(name) || filepath.Base(name) != name {
		return eval.Skill{}, fmt.Errorf("the skill's name %q is a path; give the name of one folder", name)
	}
	files := map[string]string{skillFile: in.SkillMD}
	maps.Copy(files, in.Files)
	for file, contents := range files {
		if !filepath.IsLocal(file) {
			return eval.Skill{}, fmt.Errorf("the file %q is outside the skill; give a path from the skill's folder", file)
		}
		path := filepath.Join(parent, name, file)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return eval.Skill{}, err
		}
		if err := os.WriteFile(path, []byte(contents), 0o666); err != nil {
			return eval.Skill{}, err
		}
	}
	// Providers are promised a path that is absolute and has no symlinks.
	dir, err := filepath.Abs(filepath.Join(parent, name))
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	return eval.Skill{Dir: dir, File: filepath.Join(dir, skillFile), Name: name}, err
}
