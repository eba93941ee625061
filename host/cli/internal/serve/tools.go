package serve

import (
	"context"
	"encoding/json"
	"reflect"
	"sync/atomic"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A call is one request to a tool, with its turn come.
type call struct {
	context.Context
	*generation
	// progress reports a step, of a total if that is not 0.
	progress func(message string, done, total int)
}

func (s *Server) addTools() {
	reads := &mcp.ToolAnnotations{ReadOnlyHint: true}
	addTool(s, evaluating, &mcp.Tool{
		Name: "eval_skill", Annotations: reads,
		Description: "Scores Agent Skills against the specification, for quality and for safety. Each finding has its file, line and remedy.",
	}, s.evalSkill)
	addTool(s, compiling, &mcp.Tool{
		Name: "compile_profile", Annotations: reads,
		Description: "Compiles an agent profile to Warble's IR, or lists all its faults. It writes nothing.",
	}, s.compileProfile)
	addTool(s, running, &mcp.Tool{
		Name:        "run_profile",
		Description: "Runs an agent profile on a request. It calls models, and the tools that the project gives the profile.",
	}, s.runProfile)
	addTool(s, running, &mcp.Tool{
		Name:        "run_document",
		Description: "Runs the directives of a Markdown document. It calls models, and writes their replies into the file.",
	}, s.runDocument)
}

// addTool registers a tool whose schemas come from its types.
func addTool[In, Out any](s *Server, j job, tool *mcp.Tool, work func(call, In) (Out, error)) {
	schema, err := jsonschema.For[Out](&jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[json.RawMessage](): {Description: "Any JSON."},
	}})
	if err != nil {
		panic(err) // the types are fixed
	}
	// For a pointer it allows null, and clients refuse any root but an object.
	schema.Type, schema.Types = "object", nil
	tool.OutputSchema = open(schema)
	mcp.AddTool(s.mcp, tool, func(ctx context.Context, req *mcp.CallToolRequest, in In) (_ *mcp.CallToolResult, out Out, err error) {
		var last atomic.Int64
		progress := func(message string, done, total int) {
			// MCP wants progress to rise with each notification.
			if token := req.Params.GetProgressToken(); token != nil && last.Swap(int64(done)) < int64(done) {
				_ = req.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: token, Message: message, Progress: float64(done), Total: float64(total)})
			}
		}
		err = s.do(ctx, j, func(ctx context.Context, g *generation) (err error) {
			out, err = work(call{ctx, g, progress}, in)
			return err
		})
		return nil, out, err
	})
}

// middleware runs around every MCP method.
func (s *Server) middleware(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		// A gate that was added must be a tool by the time that one is listed or called.
		if method == "tools/list" || method == "tools/call" {
			s.acquire().users.Done()
		}
		if method == "tools/list" { // its labels may have changed too
			s.mu.Lock()
			s.syncGates()
			s.mu.Unlock()
		}
		result, err := next(ctx, method, req)
		if called, ok := result.(*mcp.CallToolResult); ok && called != nil && called.GetError() != nil {
			// The SDK's own refusal of the arguments has no code.
			called.Content = []mcp.Content{&mcp.TextContent{Text: classify(ctx, called.GetError()).Error()}}
		}
		return result, err
	}
}

// open lets an output's objects have further keys, since later versions add them.
func open(schema *jsonschema.Schema) *jsonschema.Schema {
	if schema == nil {
		return nil
	}
	if schema.Properties != nil {
		schema.AdditionalProperties = nil
	}
	for _, property := range schema.Properties {
		open(property)
	}
	open(schema.Items)
	return schema
}
