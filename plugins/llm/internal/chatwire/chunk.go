package chatwire

import "encoding/json"

// A chunk is one event of a stream, or a whole reply. The SDK's types have no
// room for OpenRouter's citations, reasoning, search counts or errors.
type chunk struct {
	Choices []struct {
		Delta        delta           `json:"delta"`
		Message      *delta          `json:"message"`
		FinishReason string          `json:"finish_reason"`
		Error        json.RawMessage `json:"error"`
	} `json:"choices"`
	Usage *struct {
		PromptTokens     int `json:"prompt_tokens"`
		CompletionTokens int `json:"completion_tokens"`
		ServerTools      struct {
			Searches int `json:"web_search_requests"`
			Fetches  int `json:"web_fetch_requests"`
		} `json:"server_tool_use_details"`
	} `json:"usage"`
	Error json.RawMessage `json:"error"`
}

type delta struct {
	Content     string         `json:"content"`
	Refusal     string         `json:"refusal"`
	ToolCalls   []callFragment `json:"tool_calls"`
	Annotations []struct {
		URLCitation struct {
			URL     string  `json:"url"`
			Title   *string `json:"title"`
			Content *string `json:"content"`
		} `json:"url_citation"`
	} `json:"annotations"`
	reasoning
}

type callFragment struct {
	Index int `json:"index"`
	toolCall
}
