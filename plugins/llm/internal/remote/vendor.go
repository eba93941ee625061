package remote

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strings"
	"syscall"

	"github.com/tenon/tenon/sdk/llm"
)

// A Vendor makes the errors of one plugin.
type Vendor struct {
	// Name is the plugin's id.
	Name string
	// KeyVariable is the environment variable that holds its key.
	KeyVariable string
}

// Key returns the vendor's key, or MissingKey.
func (v Vendor) Key() (string, error) {
	if key := strings.TrimSpace(os.Getenv(v.KeyVariable)); key != "" {
		return key, nil
	}
	return "", v.MissingKey()
}

// MissingKey is the error for a key that is not set.
func (v Vendor) MissingKey() *llm.Error {
	return &llm.Error{Kind: llm.Setup, Message: fmt.Sprintf("%s needs a key; set %s", v.Name, v.KeyVariable)}
}

// Unsupported is the error for a request that the vendor cannot honour.
// The text continues a sentence that starts with the vendor's name.
func (v Vendor) Unsupported(format string, args ...any) *llm.Error {
	return &llm.Error{Kind: llm.Unsupported, Message: v.Name + " " + fmt.Sprintf(format, args...)}
}

// CutShort is the error for a reply that ended early or cannot be read. The
// cause is nil for a stream that was closed cleanly before its last event.
func (v Vendor) CutShort(cause error) *llm.Error {
	if cause == nil {
		cause = errors.New("the stream ended before its last event")
	}
	if errors.Is(cause, context.DeadlineExceeded) || errors.Is(cause, context.Canceled) {
		return v.Transport(cause)
	}
	if errors.Is(cause, errTooLarge) {
		return &llm.Error{Kind: llm.CutShort, Message: fmt.Sprintf("the reply from %s was dropped: %v; ask for fewer tokens", v.Name, cause)}
	}
	return &llm.Error{
		Kind:      llm.CutShort,
		Message:   fmt.Sprintf("the reply from %s is incomplete or unreadable: %v; try again", v.Name, cause),
		Retryable: true,
	}
}

// Transport is the error for a request that got no response. It keeps the
// cause's text, in which the host recognises a denial by the sandbox.
func (v Vendor) Transport(cause error) *llm.Error {
	if request, ok := errors.AsType[*url.Error](cause); ok {
		cause = request.Err // the URL may hold credentials
	}
	failure := &llm.Error{Kind: llm.Unavailable, Message: fmt.Sprintf("cannot reach %s: %v", v.Name, cause)}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](cause)
	lookup, _ := errors.AsType[*net.DNSError](cause)
	switch {
	case errors.Is(cause, context.Canceled):
		failure.Kind, failure.Message = llm.Other, fmt.Sprintf("the call to %s was cancelled", v.Name)
	case errors.Is(cause, context.DeadlineExceeded):
		failure.Kind, failure.Retryable = llm.Timeout, true
	case errors.Is(cause, errTooLarge):
		return v.CutShort(cause)
	case errors.Is(cause, errRedirect), errors.Is(cause, syscall.EACCES), errors.Is(cause, syscall.EPERM):
	case untrusted:
		failure.Message += "; if you trust its issuer, name the certificate in SSL_CERT_FILE"
	default:
		failure.Message += "; check the network and the base URL"
		failure.Retryable = lookup == nil || !lookup.IsNotFound
	}
	return failure
}
