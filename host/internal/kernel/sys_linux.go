package kernel

import (
	"os"

	"golang.org/x/sys/unix"
)

// killGroupOnClose has Linux send SIGKILL to the group when the last writer of
// the pipe goes away, as it does however the host dies. Pdeathsig would reach
// the plugin but not its children, and the end of standard input reaches only
// a plugin that is listening.
func killGroupOnClose(reader *os.File, group int) {
	fd := reader.Fd()
	_, _ = unix.FcntlInt(fd, unix.F_SETOWN, -group)
	_, _ = unix.FcntlInt(fd, unix.F_SETSIG, int(unix.SIGKILL))
	_, _ = unix.FcntlInt(fd, unix.F_SETFL, unix.O_ASYNC)
}
