//go:build unix

package gate

import (
	"os/exec"
	"syscall"
)

// killWithChildren makes a timeout end all that the command started.
func killWithChildren(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
