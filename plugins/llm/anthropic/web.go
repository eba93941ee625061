package anthropic

import "github.com/tenon/tenon/sdk/llm"

const (
	searchTool = "web_search"
	fetchTool  = "web_fetch"

	// Later versions need recent models and run through code execution.
	searchVersion = "web_search_20250305"
	fetchVersion  = "web_fetch_20250910"
)

func webTools(req llm.Request, history *conversation) ([]tool, error) {
	web := req.Web
	if !web.Enabled() {
		return nil, nil
	}
	if len(web.Allow) > 0 && len(web.Block) > 0 {
		return nil, api.Unsupported("takes an allow-list or a block-list, not both; drop one")
	}
	search := tool{Type: searchVersion, Name: searchTool, MaxUses: web.MaxUses, AllowedDomains: web.Allow, BlockedDomains: web.Block}
	fetch := search
	fetch.Type, fetch.Name = fetchVersion, fetchTool
	fetch.Citations.Enabled = len(req.Schema) == 0 // the API rejects the two together

	switch {
	case !web.Fetch:
		return []tool{search}, nil
	case !web.Search:
		return []tool{fetch}, nil
	case web.MaxUses != 1:
		// The vendor caps each tool by itself, so the two share the total.
		fetch.MaxUses = web.MaxUses / 2
		search.MaxUses -= fetch.MaxUses
		return []tool{search, fetch}, nil
	}

	// A tool cannot be capped at 0, so the last use leaves room for only one.
	switch searching, fetching := history.awaits(searchTool), history.awaits(fetchTool); {
	case searching && fetching:
		return nil, api.Unsupported("paused with a search and a fetch under way, and max_uses leaves room for one; raise max_uses")
	case fetching:
		return []tool{fetch}, nil
	case searching || history.paused:
		return []tool{search}, nil
	}
	return nil, api.Unsupported("caps search and fetch separately, so it cannot keep to max_uses 1 with both; raise max_uses, or turn one off")
}
