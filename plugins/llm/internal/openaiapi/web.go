package openaiapi

import (
	"regexp"

	"github.com/tenon/tenon/sdk/llm"
)

var searchingModel = regexp.MustCompile(`(?i):online(:|$)|-search-(preview|api)|(^|/)(o\d[\w-]*-deep-research|sonar($|[-:]))|^~?(perplexity/|groq/compound)`)

// SearchesByItself reports whether a model's name is known to switch search on,
// whatever tools the request has.
func SearchesByItself(model string) bool { return searchingModel.MatchString(model) }

// CheckWeb refuses what no vendor on these wires is known to enforce: both
// lists at once, and any bound on a model that searches by itself.
func (e *Endpoint) CheckWeb(req llm.Request) error {
	if req.Web.Enabled() && len(req.Web.Allow) > 0 && len(req.Web.Block) > 0 {
		return e.Unsupported("cannot enforce an allow-list and a block-list together; give one of them")
	}
	if rule := BoundOnSearch(req.Web); rule != "" && SearchesByItself(req.Model) {
		return e.Unsupported("cannot enforce %s: the model %q searches the web by itself; choose another model", rule, req.Model)
	}
	return nil
}

// BoundOnSearch names a rule that limits search, or is empty if there is none.
func BoundOnSearch(web llm.WebAccess) string {
	switch {
	case !web.Search:
		return "that search is off"
	case len(web.Allow) > 0:
		return "the allow-list"
	case len(web.Block) > 0:
		return "the block-list"
	case web.MaxUses > 0:
		return "max_uses"
	}
	return ""
}
