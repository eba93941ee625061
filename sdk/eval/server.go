package eval

import (
	"cmp"
	"context"
	"errors"
	"time"

	"google.golang.org/grpc"

	evalv1 "github.com/tenon/tenon/proto/tenon/eval/v1"
	pluginv1 "github.com/tenon/tenon/proto/tenon/plugin/v1"
	"github.com/tenon/tenon/sdk"
	"github.com/tenon/tenon/sdk/eval/skill"
	"github.com/tenon/tenon/sdk/internal/bulk"
)

// Kind is the name of this kind of plugin.
const Kind = "eval"

// Plugin pairs the text of a plugin.yaml with its provider, for sdk.Serve.
func Plugin(manifest []byte, provider Provider) sdk.Plugin {
	return sdk.NewPlugin(Kind, manifest, func(registrar grpc.ServiceRegistrar) {
		evalv1.RegisterEvalServiceServer(registrar, &server{provider: provider})
	}, abilitiesOf(provider)...)
}

type server struct {
	evalv1.UnimplementedEvalServiceServer
	provider Provider
}

func (s *server) Evaluate(stream evalv1.EvalService_EvaluateServer) error {
	return bulk.Server[*evalv1.Item, *evalv1.Outcome]{
		Recv: func() ([]*evalv1.Item, []uint64, error) {
			request, err := stream.Recv()
			return request.GetItems(), request.GetCancel(), err
		},
		Send: func(outcomes []*evalv1.Outcome) error {
			return stream.Send(&evalv1.EvaluateResponse{Outcomes: outcomes})
		},
		Handle: s.evaluate,
		Fail: func(id uint64, failure *pluginv1.Failure) *evalv1.Outcome {
			return &evalv1.Outcome{Id: id, Kind: &evalv1.Outcome_Failure{Failure: failure}}
		},
	}.Serve(stream.Context())
}

func (s *server) evaluate(ctx context.Context, item *evalv1.Item) (*evalv1.Outcome, error) {
	start := time.Now()
	target, opts := itemFromProto(item)
	outcome := &evalv1.Outcome{Id: item.GetCall().GetId()}

	var result Result
	applies, err := s.provider.Applicable(ctx, target, opts)
	if err == nil && !applies.OK {
		outcome.Kind = &evalv1.Outcome_SkipReason{SkipReason: bulk.UTF8(applies.Reason)}
		return outcome, nil
	}
	if err == nil {
		result, err = s.provider.Run(ctx, target, opts)
	}
	if fault, ok := errors.AsType[*skill.Error](err); ok {
		result, err = failedBy(fault), nil
	}
	// A result that came too late is a timeout, whether or not the provider noticed.
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return nil, err
	}
	outcome.Kind = &evalv1.Outcome_Result{Result: resultToProto(result)}
	outcome.ElapsedMicros = max(time.Since(start).Microseconds(), 1)
	return outcome, nil
}

func failedBy(fault *skill.Error) Result {
	return Result{Findings: []Finding{{
		Severity: Error, Code: fault.Code, Message: fault.Message,
		File: fault.File, Line: fault.Line, Column: fault.Column,
	}}}
}
