//go:build unix

package kernel

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"syscall"
)

// A family is a process and its descendants: here, a process group.
type family struct {
	group int
	// tripwire, if not nil, kills the group when the host's copy of it closes.
	tripwire *os.File
}

// startFamily starts cmd in a group of its own, which also keeps the
// terminal's Ctrl-C from reaching it.
func startFamily(cmd *exec.Cmd, start func(*exec.Cmd) error) (*family, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	theirs, ours, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	cmd.ExtraFiles = []*os.File{theirs}
	if err := start(cmd); err != nil {
		_ = ours.Close()
		return nil, err
	}
	killGroupOnClose(theirs, cmd.Process.Pid)
	return &family{group: cmd.Process.Pid, tripwire: ours}, nil
}

func (f *family) kill() { _ = syscall.Kill(-f.group, syscall.SIGKILL) }

func (f *family) release() { _ = f.tripwire.Close() }

// lockDir takes the lock of a folder that this user owns, without waiting.
func lockDir(path string) (*os.File, error) {
	dir, err := os.OpenFile(path, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return nil, err
	}
	if err = syscall.Flock(int(dir.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) {
		err = errLocked
	} else if err == nil {
		var info syscall.Stat_t
		if err = syscall.Lstat(path, &info); err == nil && int(info.Uid) != os.Geteuid() {
			err = fs.ErrPermission
		}
	}
	if err != nil {
		_ = dir.Close()
		return nil, err
	}
	return dir, nil
}
