package openaiapi

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/openai/openai-go/v3/packages/ssestream"

	"github.com/tenon/tenon/plugins/llm/internal/remote"
	"github.com/tenon/tenon/sdk/llm"
)

const waitAfterFault = 100 * time.Millisecond

var errEndedEarly = errors.New("the stream ended before its last event")

// A Parser builds one reply. An error other than a Fault means that the reply
// cannot be read.
type Parser interface {
	// Event takes the data of one event of a stream.
	Event(data []byte) (last bool, err error)
	// Whole takes a reply that was not streamed.
	Whole(data []byte) error
	// Reply returns what has been learnt so far.
	Reply() llm.Reply
}

// A Fault is the error object of a vendor that failed after answering 200.
type Fault string

func (f Fault) Error() string { return string(f) }

// UnexplainedFault stands in when a vendor says that it failed, but not why.
const UnexplainedFault Fault = `{"type":"server_error","message":"it gave no reason"}`

func (e *Endpoint) read(resp *http.Response, askedForStream bool, parser Parser, emit func(string)) error {
	body := resp.Body
	defer body.Close()
	resp.Body = &pulsing{ReadCloser: body, emit: emit}

	var err error
	if remote.IsStream(resp, askedForStream) {
		if err = readStream(resp, parser); err == nil {
			remote.Finish(body)
		}
	} else {
		err = readWhole(resp.Body, parser)
	}
	if fault, ok := errors.AsType[Fault](err); ok {
		return e.Failure(resp.StatusCode, resp.Header, []byte(fault))
	}
	if err != nil {
		return e.CutShort(err)
	}
	return nil
}

func readWhole(body io.Reader, parser Parser) error {
	data, err := io.ReadAll(body)
	if err != nil {
		return err
	}
	return parser.Whole(data)
}

func readStream(resp *http.Response, parser Parser) error {
	events := ssestream.NewDecoder(resp)
	last, err := feed(events, parser)
	if _, reported := errors.AsType[Fault](err); reported && !last {
		// Usage may follow the error.
		giveUp := time.AfterFunc(waitAfterFault, func() { _ = events.Close() })
		defer giveUp.Stop()
		_, _ = feed(events, parser)
	}
	return err
}

// feed passes events to the parser, up to the last one or the first error.
func feed(events ssestream.Decoder, parser Parser) (last bool, err error) {
	for events.Next() {
		if data := bytes.TrimSpace(events.Event().Data); len(data) > 0 {
			if last, err = parser.Event(data); last || err != nil {
				return last, err
			}
		}
	}
	return false, cmp.Or(events.Err(), errEndedEarly)
}

// pulsing turns whatever arrives into a sign of life, since the SDK's decoder
// hides comments. It does so on the next read, so that text is never kept waiting.
type pulsing struct {
	io.ReadCloser
	emit    func(string)
	arrived bool
}

func (p *pulsing) Read(buffer []byte) (int, error) {
	if p.arrived {
		p.emit("")
	}
	n, err := p.ReadCloser.Read(buffer)
	p.arrived = n > 0
	return n, err
}
