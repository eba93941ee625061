package kernel

import (
	"strings"
	"time"
)

// This file shows the conformance suite what supervision otherwise hides.

// Address returns where the plugin listens, as its handshake said.
func (p *Process) Address() (network, address string) {
	parts := strings.Split(p.runner.firstLine, "|")
	return parts[2], parts[3]
}

// HangUp closes standard input, as the host's death would, and reports whether
// the plugin exits by itself within the limit. Until observe returns, the
// kernel kills nothing, so it sees which children the plugin leaves behind.
func (p *Process) HangUp(limit time.Duration, observe func()) (exited bool) {
	deadline := time.Now().Add(limit)
	p.runner.mu.Lock()
	_ = p.runner.stdin.Close()
	observe()
	p.runner.mu.Unlock()
	return p.runner.exitsWithin(max(time.Until(deadline), drainTimeout))
}

// IsOtherManifest reports whether Start failed only in its last step: the
// plugin answered, but not with the manifest that was expected.
func IsOtherManifest(err error) bool {
	return err != nil && (strings.Contains(err.Error(), "the manifest that it reports") || strings.Contains(err.Error(), " says that it is "))
}
