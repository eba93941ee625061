package kernel

import (
	"io"
	"testing"

	"github.com/hashicorp/go-hclog"
)

func FuzzLogLine(f *testing.F) {
	f.Add(`{"@level": "warn", "@message": "m", "n": [1, {"a": null}]}`)
	f.Add("[ERROR] m")
	logger := hclog.New(&hclog.LoggerOptions{Level: hclog.Trace, Output: io.Discard})
	f.Fuzz(func(_ *testing.T, line string) { logLine(logger, line) })
}
