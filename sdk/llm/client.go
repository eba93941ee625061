package llm

import (
	"context"
	"errors"
	"fmt"
	"io"

	"google.golang.org/grpc"

	llmv1 "github.com/tenon/tenon/proto/tenon/llm/v1"
	"github.com/tenon/tenon/sdk"
)

// NewClient returns the vendor behind conn. It is for hosts; authors do not
// need it. Its errors are *Error, that of the context, and sdk.ErrBroken.
func NewClient(conn grpc.ClientConnInterface) Vendor {
	return client{llmv1.NewLLMServiceClient(conn)}
}

// Ask has the host call a model, for a plugin whose manifest requires "llm".
// ctx must descend from the call that the plugin is serving. The host chooses
// the vendor, keeps the key and the budget, and gives no web access.
func Ask(ctx context.Context, req Request) (Reply, error) {
	conn, err := sdk.HostConn(ctx)
	if err != nil {
		return Reply{}, err
	}
	return NewClient(conn).Complete(ctx, req, func(string) {})
}

type client struct{ rpc llmv1.LLMServiceClient }

func (c client) Complete(ctx context.Context, req Request, emit func(string)) (Reply, error) {
	call, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := c.rpc.Complete(call, requestToProto(req))
	for err == nil {
		var response *llmv1.CompleteResponse
		if response, err = stream.Recv(); err != nil {
			break
		}
		done := response.GetDone()
		switch {
		case done == nil:
			emit(response.GetText())
		case done.GetError() != nil:
			return replyFromProto(done.GetReply()), errorFromProto(done.GetError())
		default:
			return replyFromProto(done.GetReply()), nil
		}
	}
	if ctx.Err() != nil {
		return Reply{}, ctx.Err()
	}
	if errors.Is(err, io.EOF) {
		return Reply{}, &Error{Kind: CutShort, Message: "the plugin ended the stream without a last message"}
	}
	return Reply{}, fmt.Errorf("%w: %w", sdk.ErrBroken, err)
}
