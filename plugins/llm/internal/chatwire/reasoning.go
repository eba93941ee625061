package chatwire

import (
	"bytes"
	"encoding/json"
	"strings"
)

// reasoning is the part of a turn that a model needs to see again.
type reasoning struct {
	Details []detail `json:"reasoning_details,omitempty"` // OpenRouter
	Content string   `json:"reasoning_content,omitempty"` // llama.cpp, vLLM
}

// A detail is a block of reasoning, with fields that only its maker knows.
type detail map[string]json.RawMessage

// reasoningLog rebuilds reasoning from the fragments of a stream.
type reasoningLog struct {
	blocks  []*block
	content strings.Builder
}

type block struct {
	fields detail
	prose  strings.Builder
}

// proseField is, for each type of block that comes in fragments, the field that grows.
var proseField = map[string]string{`"reasoning.text"`: "text", `"reasoning.summary"`: "summary"}

func (l *reasoningLog) add(r reasoning, fragment bool) {
	l.content.WriteString(r.Content)
	for _, d := range r.Details {
		if !fragment || len(l.blocks) == 0 || !l.blocks[len(l.blocks)-1].continuesWith(d) {
			l.blocks = append(l.blocks, &block{fields: detail{}})
		}
		l.blocks[len(l.blocks)-1].add(d)
	}
}

// A signature covers a whole block and comes last, so fragments are joined up to it.
func (b *block) continuesWith(d detail) bool {
	return proseField[string(d["type"])] != "" && blank(b.fields["signature"]) &&
		bytes.Equal(b.fields["type"], d["type"]) && bytes.Equal(b.fields["index"], d["index"])
}

func (b *block) add(d detail) {
	var prose string
	if json.Unmarshal(d[proseField[string(d["type"])]], &prose) == nil {
		b.prose.WriteString(prose)
	}
	for name, value := range d {
		if blank(b.fields[name]) {
			b.fields[name] = value
		}
	}
}

func (l *reasoningLog) whole() reasoning {
	r := reasoning{Content: l.content.String()}
	for _, b := range l.blocks {
		if b.prose.Len() > 0 {
			b.fields[proseField[string(b.fields["type"])]], _ = json.Marshal(b.prose.String())
		}
		r.Details = append(r.Details, b.fields)
	}
	return r
}

func blank(value json.RawMessage) bool {
	return len(value) == 0 || string(value) == "null" || string(value) == `""`
}
