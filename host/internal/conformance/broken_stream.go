package conformance

import (
	"errors"
	"fmt"
	"io"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/tenon/tenon/host/internal/kernel"
)

// explainBroken says why a stream broke: by the plugin's choice, or by its death.
func explainBroken(proc *kernel.Process, err error) error {
	switch {
	case errors.Is(err, io.EOF):
		return errors.New("it ended the stream")
	case status.Code(err) == codes.Unavailable:
		return proc.Diagnose(err)
	}
	return errors.New(proc.Explain(fmt.Sprint(err)))
}
