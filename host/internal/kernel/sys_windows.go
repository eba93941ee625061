package kernel

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// A family is a process and its descendants: here, a job object, which
// Windows ends when the host's handle closes.
type family struct {
	job windows.Handle
}

// startFamily starts cmd in a job, and in a group that Ctrl-C does not reach.
func startFamily(cmd *exec.Cmd, start func(*exec.Cmd) error) (*family, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	f := &family{job: job}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP}
		err = start(cmd)
	}
	if err != nil {
		f.release()
		return nil, err
	}
	var assignErr error
	err = cmd.Process.WithHandle(func(process uintptr) {
		assignErr = windows.AssignProcessToJobObject(job, windows.Handle(process))
	})
	if err = errors.Join(err, assignErr); err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		f.release()
		return nil, err
	}
	return f, nil
}

func (f *family) kill() { _ = windows.TerminateJobObject(f.job, 1) }

func (f *family) release() { _ = windows.CloseHandle(f.job) }

// lockDir cannot lock a folder on Windows, so nothing is swept there.
func lockDir(string) (*os.File, error) { return nil, errors.ErrUnsupported }
