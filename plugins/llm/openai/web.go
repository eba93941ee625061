package openai

import "github.com/tenon/tenon/sdk/llm"

// maxDomains is the longest list that the search tool takes.
const maxDomains = 100

type searchTool struct {
	Type    string  `json:"type"`
	Filters filters `json:"filters,omitzero"`
}

type filters struct {
	Allowed []string `json:"allowed_domains,omitempty"`
	Blocked []string `json:"blocked_domains,omitempty"`
}

func (v *vendor) checkWeb(req llm.Request) error {
	switch web := req.Web; {
	case web.Fetch:
		return v.Unsupported("has no fetch tool, though its search opens pages; turn fetch off or choose another vendor")
	case web.Search && len(web.Allow) > maxDomains:
		return v.Unsupported("takes an allow-list of at most %d domains, and this one has %d; shorten it or choose another vendor", maxDomains, len(web.Allow))
	case web.Search && len(web.Block) > maxDomains:
		return v.Unsupported("takes a block-list of at most %d domains, and this one has %d; shorten it or choose another vendor", maxDomains, len(web.Block))
	}
	return v.CheckWeb(req)
}

func (b *body) addSearch(web llm.WebAccess) {
	tool := searchTool{Type: "web_search"}
	if len(web.Allow)+len(web.Block) > 0 {
		tool.Filters = filters{Allowed: web.Allow, Blocked: web.Block}
	}
	b.Tools = append(b.Tools, tool)
	b.MaxToolCalls = web.MaxUses // it counts built-in tools only
	b.Include = append(b.Include, "web_search_call.action.sources")
}
