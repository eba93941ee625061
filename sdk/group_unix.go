//go:build unix

package sdk

import (
	"os"
	"syscall"
)

// killOwnGroup ends this process and its children. A process that does not
// lead its group was not started by the host, and the group is someone else's.
func killOwnGroup() {
	if group := syscall.Getpgrp(); group == os.Getpid() {
		_ = syscall.Kill(-group, syscall.SIGKILL)
	}
}
