//go:build !unix

package gate

import "os/exec"

func killWithChildren(*exec.Cmd) {}
