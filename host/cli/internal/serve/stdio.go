package serve

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tenon/tenon/internal/text"
)

// Stdio serves MCP on standard input and output, until the input or ctx ends.
func (s *Server) Stdio(ctx context.Context) error {
	messages, sound := io.Pipe()
	go func() { _ = sound.CloseWithError(screen(os.Stdin, sound, os.Stdout)) }()
	serving, hangUp := context.WithCancel(context.WithoutCancel(ctx))
	defer hangUp()
	defer context.AfterFunc(ctx, func() {
		s.cancelAll()
		time.AfterFunc(flushTime, hangUp)
	})()
	if err := s.mcp.Run(serving, &mcp.IOTransport{Reader: messages, Writer: os.Stdout}); !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

// screen passes messages on, and itself answers any other line, at which the
// SDK would end the session.
func screen(input io.Reader, messages, answers io.Writer) error {
	for lines := bufio.NewReader(input); ; {
		line, readErr := text.ReadLine(lines, maxBody)
		const refusal = `{"jsonrpc":"2.0","id":null,"error":{"code":%d,"message":%q}}` + "\n"
		message := bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\uFEFF")))
		var err error
		switch {
		case len(line) > maxBody:
			_, err = fmt.Fprintf(answers, refusal, jsonrpc.CodeInvalidRequest, "the message is over the limit of "+text.Size(maxBody))
		case len(message) == 0:
		case !json.Valid(message):
			_, err = fmt.Fprintf(answers, refusal, jsonrpc.CodeParseError, "the line is not JSON")
		case !isMessage(message):
			_, err = fmt.Fprintf(answers, refusal, jsonrpc.CodeInvalidRequest, "the line is not one JSON-RPC 2.0 message")
		default:
			_, err = fmt.Fprintf(messages, "%s\n", message)
		}
		if err = cmp.Or(err, readErr); err != nil {
			return err
		}
	}
}

func isMessage(data []byte) bool {
	_, err := jsonrpc.DecodeMessage(data)
	return err == nil
}
