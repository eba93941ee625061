package anthropic

import (
	"encoding/json"
	"fmt"
)

// A draft is a content block that is arriving in deltas.
type draft struct {
	start   block
	stopped bool

	appended  map[string][]byte // by the name of the string field that grows
	input     []byte
	citations []json.RawMessage
}

// add takes in a delta and returns the answer's text in it, if any.
func (d *draft) add(delta delta) string {
	switch delta.Type {
	case "text_delta":
		d.extend("text", delta.Text)
		if d.start.Type == "text" {
			return delta.Text
		}
	case "thinking_delta":
		d.extend("thinking", delta.Thinking)
	case "signature_delta":
		d.extend("signature", delta.Signature)
	case "input_json_delta":
		d.input = append(d.input, delta.PartialJSON...)
	case "citations_delta":
		d.citations = append(d.citations, delta.Citation)
	}
	return ""
}

func (d *draft) extend(field, more string) {
	if d.appended == nil {
		d.appended = map[string][]byte{}
	}
	d.appended[field] = append(d.appended[field], more...)
}

// finish returns the block as an unstreamed response would have held it.
func (d *draft) finish() (block, error) {
	if isCall := d.start.Input != nil; isCall && !d.stopped || len(d.input) > 0 && !json.Valid(d.input) {
		return block{}, fmt.Errorf("the arguments for the tool %q are not whole JSON", d.start.Name)
	}
	if len(d.appended)+len(d.input)+len(d.citations) == 0 {
		return d.start, nil
	}
	var started map[string]json.RawMessage
	if err := json.Unmarshal(d.start.raw, &started); err != nil {
		return block{}, err
	}
	fields := make(map[string]any, len(started))
	for name, value := range started {
		fields[name] = value
	}
	// A field that the start lacks is an error to Unmarshal, and empty here.
	for name, more := range d.appended {
		var first string
		_ = json.Unmarshal(started[name], &first)
		fields[name] = first + string(more)
	}
	if len(d.citations) > 0 {
		var first []json.RawMessage
		_ = json.Unmarshal(started["citations"], &first)
		fields["citations"] = append(first, d.citations...)
	}
	if len(d.input) > 0 {
		fields["input"] = json.RawMessage(d.input)
	}
	var whole block
	raw, err := marshal(fields)
	if err == nil {
		err = whole.UnmarshalJSON(raw)
	}
	return whole, err
}
