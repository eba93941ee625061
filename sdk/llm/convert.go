package llm

import (
	"time"

	llmv1 "github.com/tenon/tenon/proto/tenon/llm/v1"
	"github.com/tenon/tenon/sdk/internal/bulk"
)

func requestToProto(r Request) *llmv1.CompleteRequest {
	return &llmv1.CompleteRequest{
		Model: bulk.UTF8(r.Model),
		Messages: bulk.Map(r.Messages, func(m Message) *llmv1.Message {
			return &llmv1.Message{
				Role: string(m.Role), Text: bulk.UTF8(m.Text), ToolCalls: bulk.Map(m.ToolCalls, toolCallToProto),
				ToolCallId: m.ToolCallID, IsError: m.IsError, Opaque: opaqueToProto(m.Opaque),
			}
		}),
		Tools: bulk.Map(r.Tools, func(t Tool) *llmv1.Tool {
			return &llmv1.Tool{Name: t.Name, Description: bulk.UTF8(t.Description), ParametersJson: t.Parameters}
		}),
		RequireTool: r.RequireTool, SchemaJson: r.Schema,
		Web: &llmv1.WebAccess{
			Search: r.Web.Search, Fetch: r.Web.Fetch, MaxUses: int64(r.Web.MaxUses),
			AllowedDomains: r.Web.Allow, BlockedDomains: r.Web.Block,
		},
		MaxTokens: int64(r.MaxTokens), Temperature: r.Temperature, Stream: r.Stream, BaseUrl: r.BaseURL, OptionsJson: r.Options,
	}
}

func requestFromProto(r *llmv1.CompleteRequest) Request {
	web := r.GetWeb()
	return Request{
		Model: r.GetModel(),
		Messages: bulk.Map(r.GetMessages(), func(m *llmv1.Message) Message {
			return Message{
				Role: Role(m.GetRole()), Text: m.GetText(), ToolCalls: bulk.Map(m.GetToolCalls(), toolCallFromProto),
				ToolCallID: m.GetToolCallId(), IsError: m.GetIsError(), Opaque: opaqueFromProto(m.GetOpaque()),
			}
		}),
		Tools: bulk.Map(r.GetTools(), func(t *llmv1.Tool) Tool {
			return Tool{Name: t.GetName(), Description: t.GetDescription(), Parameters: t.GetParametersJson()}
		}),
		RequireTool: r.GetRequireTool(), Schema: r.GetSchemaJson(),
		Web: WebAccess{
			Search: web.GetSearch(), Fetch: web.GetFetch(), MaxUses: int(web.GetMaxUses()),
			Allow: web.GetAllowedDomains(), Block: web.GetBlockedDomains(),
		},
		MaxTokens: int(r.GetMaxTokens()), Temperature: r.Temperature, Stream: r.GetStream(), BaseURL: r.GetBaseUrl(), Options: r.GetOptionsJson(),
	}
}

func replyToProto(r Reply) *llmv1.Reply {
	optional := func(s *string) *string {
		if s == nil {
			return nil
		}
		return new(bulk.UTF8(*s))
	}
	return &llmv1.Reply{
		Text: bulk.UTF8(r.Text), StopReason: string(r.StopReason), Sources: bulk.Map(r.Sources, bulk.UTF8),
		Citations: bulk.Map(r.Citations, func(c Citation) *llmv1.Citation {
			return &llmv1.Citation{Url: bulk.UTF8(c.URL), Title: optional(c.Title), CitedText: optional(c.CitedText)}
		}),
		ServerToolCalls: bulk.Map(r.ServerToolCalls, func(c ServerToolCall) *llmv1.ServerToolCall {
			return &llmv1.ServerToolCall{Provider: c.Provider, Tool: bulk.UTF8(c.Tool), Error: optional(c.Error)}
		}),
		ToolCalls: bulk.Map(r.ToolCalls, toolCallToProto), Opaque: opaqueToProto(r.Opaque),
		Usage: &llmv1.Usage{
			InputTokens: int64(r.Usage.InputTokens), OutputTokens: int64(r.Usage.OutputTokens),
			ServerToolRequests: int64(r.Usage.ServerToolRequests), CacheTokens: int64(r.Usage.CacheTokens),
		},
	}
}

func replyFromProto(r *llmv1.Reply) Reply {
	usage := r.GetUsage()
	return Reply{
		Text: r.GetText(), StopReason: StopReason(r.GetStopReason()), Sources: r.GetSources(),
		Citations: bulk.Map(r.GetCitations(), func(c *llmv1.Citation) Citation {
			return Citation{URL: c.GetUrl(), Title: c.Title, CitedText: c.CitedText}
		}),
		ServerToolCalls: bulk.Map(r.GetServerToolCalls(), func(c *llmv1.ServerToolCall) ServerToolCall {
			return ServerToolCall{Provider: c.GetProvider(), Tool: c.GetTool(), Error: c.Error}
		}),
		ToolCalls: bulk.Map(r.GetToolCalls(), toolCallFromProto), Opaque: opaqueFromProto(r.GetOpaque()),
		Usage: Usage{
			InputTokens: int(usage.GetInputTokens()), OutputTokens: int(usage.GetOutputTokens()),
			ServerToolRequests: int(usage.GetServerToolRequests()), CacheTokens: int(usage.GetCacheTokens()),
		},
	}
}

func toolCallToProto(c ToolCall) *llmv1.ToolCall {
	return &llmv1.ToolCall{Id: bulk.UTF8(c.ID), Name: bulk.UTF8(c.Name), ArgumentsJson: c.Arguments}
}

func toolCallFromProto(c *llmv1.ToolCall) ToolCall {
	return ToolCall{ID: c.GetId(), Name: c.GetName(), Arguments: c.GetArgumentsJson()}
}

func opaqueToProto(o *Opaque) *llmv1.Opaque {
	if o == nil {
		return nil
	}
	return &llmv1.Opaque{Vendor: o.Vendor, DataJson: o.Data}
}

func opaqueFromProto(o *llmv1.Opaque) *Opaque {
	if o == nil {
		return nil
	}
	return &Opaque{Vendor: o.GetVendor(), Data: o.GetDataJson()}
}

func errorToProto(e Error) *llmv1.Error {
	return &llmv1.Error{
		Kind: string(e.Kind), Message: bulk.UTF8(e.Message), Status: int64(e.Status), Code: bulk.UTF8(e.Code),
		Retryable: e.Retryable, RetryAfterMicros: e.RetryAfter.Microseconds(),
	}
}

func errorFromProto(e *llmv1.Error) *Error {
	return &Error{
		Kind: ErrorKind(e.GetKind()), Message: e.GetMessage(), Status: int(e.GetStatus()), Code: e.GetCode(),
		Retryable: e.GetRetryable(), RetryAfter: time.Duration(e.GetRetryAfterMicros()) * time.Microsecond,
	}
}
