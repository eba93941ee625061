package document

import (
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"strings"

	"github.com/tenon/tenon/host/internal/document/state"
)

// A Role says whose an item is.
type Role string

// The roles. The last two are instructions that join the next item or the one before.
const (
	System   Role = "system"
	User     Role = "user"
	Agent    Role = "agent"
	forward  Role = "forward"
	backward Role = "backward"
)

// An Item is one block of collected text.
type Item struct {
	Role Role   `json:"role"`
	Text string `json:"text"`
	// Author is the name of an agent that has an identity.
	Author string `json:"author,omitempty"`
}

// join returns the items' texts as one.
func join(items []Item) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = item.Text
	}
	return strings.Join(texts, "\n")
}

// content is what has been collected since the last @forget.
type content struct {
	items []Item
	sum   hash.Hash
	// unlikeVespe is set once vespe would have collected other text.
	unlikeVespe bool
}

func newContent() content { return content{sum: sha256.New()} }

func (c *content) add(item Item) {
	c.items = append(c.items, item)
	c.sum.Write(state.Normal(item.Text))
}

func (c *content) hash() string { return hex.EncodeToString(c.sum.Sum(nil)) }
