package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"gopkg.in/yaml.v3"
)

// maxSteps bounds the keys and items visited, which aliases could multiply without end.
const (
	maxSteps  = 10_000_000
	maxMerges = 16
)

var errNotOSI = errors.New("not an OSI file")

// A walker reads YAML and keeps the first fault, after which every value is absent.
type walker struct {
	file  string
	steps int
	fault error
}

// A value is a node and the key that it is under. Its node is nil if it is absent or null.
type value struct {
	*walker
	key  string
	node *yaml.Node
}

// find returns a top-level key's value in each document that has it.
func (w *walker) find(text, key string) (found []value, _ error) {
	for decoder := yaml.NewDecoder(strings.NewReader(asYAML(text))); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			cause := strings.TrimPrefix(err.Error(), "yaml: ") + likelyCause(text)
			if numbered, ok := strings.CutPrefix(cause, "line "); ok {
				return nil, fmt.Errorf("%s:%s", w.file, numbered)
			}
			return nil, fmt.Errorf("%s: %s", w.file, cause)
		}
		if root := document.Content[0]; root.Kind == yaml.MappingNode {
			if v := w.wrap("", root).get(key); v.node != nil {
				found = append(found, v)
			}
		}
	}
	if len(found) == 0 {
		return nil, cmp.Or(w.fault, errNotOSI)
	}
	return found, nil
}

func (w *walker) wrap(key string, n *yaml.Node) value {
	if n != nil && n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	if n != nil && n.Tag == "!!null" {
		n = nil
	}
	return value{w, key, n}
}

func (v value) place() string {
	return fmt.Sprintf("%s:%d:%d", v.file, v.node.Line, v.node.Column)
}

func (v value) failf(format string, args ...any) {
	if v.fault == nil && v.node != nil {
		v.fault = fmt.Errorf("%s: %s", v.place(), fmt.Sprintf(format, args...))
	}
}

// is reports whether the value is there and of a kind. Another kind is a fault.
func (v value) is(kind yaml.Kind, what string) bool {
	if v.node == nil {
		return false
	}
	if v.steps += 1 + len(v.node.Content) + len(v.node.Value)/16; v.steps > maxSteps {
		v.failf("the file is too large once its aliases are expanded; use fewer")
	} else if v.node.Kind != kind {
		v.failf("%s must be %s", v.key, what)
	}
	return v.fault == nil
}

func (v value) get(key string) value { return v.lookUp(key, 0) }

func (v value) lookUp(key string, depth int) value {
	found := v.wrap(key, nil)
	if depth > maxMerges {
		v.failf("<< is nested more than %d deep", maxMerges)
	}
	if !v.is(yaml.MappingNode, "a mapping") {
		return found
	}
	var merged []value
	for pair, seen := v.node.Content, false; len(pair) >= 2; pair = pair[2:] {
		switch {
		case pair[0].Value == key && seen:
			v.wrap(key, pair[0]).failf("%s is given twice; remove one", key)
		case pair[0].Value == key:
			found, seen = v.wrap(key, pair[1]), true
		case pair[0].Tag == "!!merge" && pair[1].Kind == yaml.SequenceNode:
			merged = v.wrap("<<", pair[1]).items()
		case pair[0].Tag == "!!merge":
			merged = []value{v.wrap("<<", pair[1])}
		}
	}
	for ; found.node == nil && len(merged) > 0; merged = merged[1:] {
		found = merged[0].lookUp(key, depth+1)
	}
	return found
}

func (v value) need(key string) value {
	found := v.get(key)
	if found.node == nil {
		v.failf("%s has no %s; add it", v.key, key)
	}
	return found
}

func (v value) items() (items []value) {
	if !v.is(yaml.SequenceNode, "a list") {
		return nil
	}
	key := "an entry of " + v.key
	for _, n := range v.node.Content {
		item := v.wrap(key, n)
		if item.node == nil {
			value{v.walker, key, n}.failf("%s is empty; remove it", key)
		}
		items = append(items, item)
	}
	return items
}

func (v value) name() name {
	if !v.is(yaml.ScalarNode, "text") {
		return name{}
	}
	if strings.TrimSpace(v.node.Value) == "" {
		v.failf("%s is empty; fill it in", v.key)
	}
	return name{v.node.Value, v.place()}
}

func (v value) boolean() (b bool) {
	if v.is(yaml.ScalarNode, "true or false") && v.node.Decode(&b) != nil {
		v.failf("%s must be true or false", v.key)
	}
	return b
}
