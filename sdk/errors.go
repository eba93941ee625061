package sdk

import "errors"

// ErrInvalidResult matches the error of a call whose result breaks the
// contract, such as one too large to send.
var ErrInvalidResult = errors.New("invalid result")

// A CallError is an error that a plugin's own code returned, or its panic,
// as a client sees it. The process is still sound.
type CallError struct {
	Message string
}

func (e *CallError) Error() string { return e.Message }
