package document

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/tenon/tenon/host/internal/document/workspace"
)

const defaultTemplate = `%% Write a question, put @answer on the line below it, and run this file.
%% A line that starts with %% is never sent to a model.
# {{context_name}}

`

// Create writes a new document from the template in a file, or from the default one.
func Create(path, name, templateFile string) error {
	f, err := &file{text: defaultTemplate}, error(nil)
	if templateFile != "" {
		if f, err = readFile(templateFile); err != nil {
			return err
		}
	}
	if workspace.IsMarkdown(name) {
		name = strings.TrimSuffix(filepath.Base(name), filepath.Ext(name))
	}
	t := &template{file: templateFile}
	t.write(f.text, 0, 1)
	contents, err := t.execute(map[string]any{"context_name": asText(name), "title": ""})
	if err != nil {
		return t.explain(err)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists already; choose another name", path)
	} else if err != nil {
		return err
	}
	_, err = out.WriteString(contents)
	return errors.Join(err, out.Close())
}
