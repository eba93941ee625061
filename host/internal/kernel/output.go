package kernel

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/go-hclog"
)

// relay reads a plugin's output to its end, copying it to raw and logging each
// line. A line longer than the reader's buffer is logged in pieces.
func relay(r *bufio.Reader, raw io.Writer, logger hclog.Logger, redact func(string) string) {
	for {
		slice, err := r.ReadSlice('\n')
		line := redact(string(slice))
		_, _ = io.WriteString(raw, line)
		if len(line) > 0 && logger.IsError() {
			logLine(logger, strings.TrimRight(line, "\r\n"))
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return
		}
	}
}

// logLine takes the level from a prefix such as "[WARN]", or from JSON as hclog
// and slog write it. Any other line is for debugging.
func logLine(logger hclog.Logger, line string) {
	var fields map[string]any
	if strings.HasPrefix(line, "{") && json.Unmarshal([]byte(line), &fields) == nil {
		take := func(key string) string {
			value, _ := fields[key].(string)
			delete(fields, key)
			return value
		}
		level := hclog.LevelFromString(cmp.Or(take("@level"), take("level")))
		if message := cmp.Or(take("@message"), take("msg")); message != "" && level != hclog.NoLevel {
			take("@timestamp")
			take("time")
			var args []any
			for _, key := range slices.Sorted(maps.Keys(fields)) {
				args = append(args, key, fields[key])
			}
			logger.Log(min(level, hclog.Error), message, args...)
			return
		}
	}
	if prefix, message, ok := strings.Cut(line, "] "); ok && strings.HasPrefix(prefix, "[") {
		if level := hclog.LevelFromString(prefix[1:]); level != hclog.NoLevel {
			logger.Log(min(level, hclog.Error), message)
			return
		}
	}
	logger.Debug(line)
}
