package chat

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/tenon/tenon/internal/atomicfile"
	"github.com/tenon/tenon/internal/text"
	"github.com/tenon/tenon/sdk/llm"
)

const recordingFormat = 1

// A recording is one call in a file. It holds no key and no address.
type recording struct {
	Format  int         `json:"format"`
	Plugin  string      `json:"plugin"`
	Request llm.Request `json:"request"`
	Reply   llm.Reply   `json:"reply"`
}

// recordingPath names a call by what was asked, and by how often the run has
// asked it before, since repeated trials get replies of their own.
func (c *call) recordingPath(dir string) (string, llm.Request, error) {
	req := c.req
	req.Model = c.model.String()
	encoded, err := json.Marshal(req)
	key := fmt.Sprintf("%.12x", sha256.Sum256(encoded))
	return filepath.Join(dir, fmt.Sprintf("%s-%d.json", key, c.run.repeat(key)+1)), req, err
}

func (c *call) record(reply llm.Reply) error {
	path, req, err := c.recordingPath(c.config.Record)
	if err != nil {
		return err
	}
	data, err := json.MarshalIndent(recording{recordingFormat, c.step.Plugin, req, reply}, "", "  ")
	if err != nil {
		return err
	}
	return atomicfile.Write(path, append(data, '\n'), 0o666)
}

func (c *call) replay() (llm.Reply, error) {
	path, _, err := c.recordingPath(c.config.Replay)
	if err != nil {
		return llm.Reply{}, err
	}
	saved, _, err := text.ReadText(path, 4*maxText)
	if errors.Is(err, fs.ErrNotExist) {
		return llm.Reply{}, &llm.Error{Kind: llm.Setup, Message: fmt.Sprintf(
			"this call is not in the replay: there is no %s; make it once with --record %s", path, c.config.Replay)}
	}
	var r recording
	if err == nil {
		err = json.Unmarshal([]byte(saved), &r)
	}
	if r.Format > recordingFormat {
		return llm.Reply{}, &llm.Error{Kind: llm.Setup, Message: fmt.Sprintf("%s has format %d, and this tenon reads %d; upgrade tenon", path, r.Format, recordingFormat)}
	} else if err == nil && r.Format != recordingFormat {
		err = errors.New("it has no format")
	}
	if err == nil {
		err = CheckReply(r.Reply)
	}
	if err != nil {
		return llm.Reply{}, &llm.Error{Kind: llm.Setup, Message: fmt.Sprintf("cannot replay %s: %v; record it again", path, text.Cause(err))}
	}
	// A budget stops a replay where it would stop the real thing.
	if err := c.run.allot(new(c.req)); err != nil {
		return llm.Reply{}, err
	}
	c.run.spend(r.Reply.Usage)
	c.step.Plugin, c.step.Replayed = r.Plugin, true
	if c.onText != nil && r.Reply.Text != "" {
		c.onText(r.Reply.Text)
	}
	return r.Reply, nil
}
