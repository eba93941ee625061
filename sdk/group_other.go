//go:build !unix

package sdk

// killOwnGroup has nothing to do on Windows, where the host's job object ends
// the children.
func killOwnGroup() {}
