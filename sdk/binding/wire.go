package binding

import (
	"context"
	"errors"
	"fmt"

	"google.golang.org/grpc"

	bindingv1 "github.com/tenon/tenon/proto/tenon/binding/v1"
	"github.com/tenon/tenon/sdk"
	"github.com/tenon/tenon/sdk/internal/bulk"
)

// Kind is the name of this kind of plugin.
const Kind = "binding"

// Plugin pairs the text of a plugin.yaml with its reader, for sdk.Serve.
func Plugin(manifest []byte, reader Reader) sdk.Plugin {
	return sdk.NewPlugin(Kind, manifest, func(registrar grpc.ServiceRegistrar) {
		bindingv1.RegisterBindingServiceServer(registrar, &server{reader: reader})
	})
}

type server struct {
	bindingv1.UnimplementedBindingServiceServer
	reader Reader
}

func (s *server) Read(ctx context.Context, req *bindingv1.ReadRequest) (*bindingv1.ReadResponse, error) {
	c, err := s.reader.Read(ctx, Source{
		Dir: string(req.GetDir()), Locator: req.GetLocator(), Extra: req.GetExtraJson(), Options: req.GetOptionsJson(),
		Readable: bulk.Map(req.GetReadable(), func(path []byte) string { return string(path) }),
	})
	if fault, ok := errors.AsType[*Error](err); ok {
		return &bindingv1.ReadResponse{Kind: &bindingv1.ReadResponse_Fault{Fault: &bindingv1.Fault{
			Key: bulk.UTF8(fault.Key), Message: bulk.UTF8(err.Error()), Outside: []byte(fault.Outside),
		}}}, nil
	} else if err != nil {
		return nil, err
	}
	return &bindingv1.ReadResponse{Kind: &bindingv1.ReadResponse_Context{Context: contextToProto(c)}}, nil
}

// NewClient returns the reader behind conn. It is for hosts; authors do not
// need it. Its contexts are as the plugin sent them, unchecked. Its errors are
// an *Error, an *sdk.CallError, sdk.ErrInvalidResult, sdk.ErrBroken and that of
// the call's context.
func NewClient(conn grpc.ClientConnInterface) Reader {
	return client{bindingv1.NewBindingServiceClient(conn)}
}

type client struct {
	rpc bindingv1.BindingServiceClient
}

func (c client) Read(ctx context.Context, s Source) (Context, error) {
	response, err := c.rpc.Read(ctx, &bindingv1.ReadRequest{
		Dir: []byte(s.Dir), Locator: bulk.UTF8(s.Locator), ExtraJson: s.Extra, OptionsJson: s.Options,
		Readable: bulk.Map(s.Readable, func(path string) []byte { return []byte(path) }),
	})
	switch fault := response.GetFault(); {
	case err != nil:
		return Context{}, bulk.CallError(ctx, err)
	case fault != nil:
		return Context{}, &Error{Key: fault.GetKey(), Message: fault.GetMessage(), Outside: string(fault.GetOutside())}
	case response.GetContext() == nil:
		return Context{}, fmt.Errorf("%w: the answer is empty", sdk.ErrInvalidResult)
	}
	return contextFromProto(response.GetContext()), nil
}

func contextToProto(c Context) *bindingv1.Context {
	valid := bulk.UTF8
	return &bindingv1.Context{
		ParseError: valid(c.ParseError),
		Metrics: bulk.Map(c.Metrics, func(m Metric) *bindingv1.Metric {
			return &bindingv1.Metric{Name: valid(m.Name), Owner: valid(m.Owner), Declared: m.Declared, Additivity: valid(string(m.Additivity))}
		}),
		Dimensions: bulk.Map(c.Dimensions, func(d Dimension) *bindingv1.Dimension {
			return &bindingv1.Dimension{Name: valid(d.Name), Owner: valid(d.Owner), Temporal: d.Temporal}
		}),
		Models: bulk.Map(c.Models, func(m Model) *bindingv1.Model {
			return &bindingv1.Model{Name: valid(m.Name), HasTimestamp: m.HasTimestamp, Columns: bulk.Map(m.Columns, valid)}
		}),
		Nodes:       bulk.Map(c.Nodes, func(n Node) *bindingv1.Node { return &bindingv1.Node{Id: valid(n.ID), Kind: valid(n.Kind)} }),
		Edges:       bulk.Map(c.Edges, func(e Edge) *bindingv1.Edge { return &bindingv1.Edge{From: valid(e.From), To: valid(e.To)} }),
		Diagnostics: bulk.Map(c.Diagnostics, valid), Declined: bulk.Map(c.Declined, valid),
		SourceIntrospectable: c.SourceIntrospectable, RawDocsReadable: c.RawDocsReadable,
		Queries: int64(c.Queries), Dashboards: int64(c.Dashboards),
	}
}

func contextFromProto(c *bindingv1.Context) Context {
	return Context{
		ParseError: c.GetParseError(),
		Metrics: bulk.Map(c.GetMetrics(), func(m *bindingv1.Metric) Metric {
			return Metric{Name: m.GetName(), Owner: m.GetOwner(), Declared: m.GetDeclared(), Additivity: Additivity(m.GetAdditivity())}
		}),
		Dimensions: bulk.Map(c.GetDimensions(), func(d *bindingv1.Dimension) Dimension {
			return Dimension{Name: d.GetName(), Owner: d.GetOwner(), Temporal: d.GetTemporal()}
		}),
		Models: bulk.Map(c.GetModels(), func(m *bindingv1.Model) Model {
			return Model{Name: m.GetName(), HasTimestamp: m.GetHasTimestamp(), Columns: m.GetColumns()}
		}),
		Nodes:       bulk.Map(c.GetNodes(), func(n *bindingv1.Node) Node { return Node{ID: n.GetId(), Kind: n.GetKind()} }),
		Edges:       bulk.Map(c.GetEdges(), func(e *bindingv1.Edge) Edge { return Edge{From: e.GetFrom(), To: e.GetTo()} }),
		Diagnostics: c.GetDiagnostics(), Declined: c.GetDeclined(),
		SourceIntrospectable: c.SourceIntrospectable, RawDocsReadable: c.RawDocsReadable,
		Queries: int(c.GetQueries()), Dashboards: int(c.GetDashboards()),
	}
}
