package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"sync"

	"github.com/landlock-lsm/go-landlock/landlock"
	llsyscall "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

const limitsMemory = true

var landlockABI = sync.OnceValue(func() int {
	abi, err := llsyscall.LandlockGetABIVersion()
	if err != nil {
		return 0
	}
	return abi
})

// Start starts cmd within the policy.
func (p Policy) Start(cmd *exec.Cmd) error {
	if p.Mode == Off {
		return cmd.Start()
	}
	if err := p.Mode.Check(); err != nil {
		return err
	}
	ruleset, flags, err := landlock.V10.BestEffort().NewRulesetFD(p.rules()...)
	if err != nil {
		return fmt.Errorf("cannot set up the sandbox: %w", err)
	}
	if ruleset < 0 && p.Mode == Required {
		return errors.New("the sandbox is required, but Landlock would enforce nothing")
	}
	if ruleset < 0 {
		err = cmd.Start()
	} else {
		defer unix.Close(ruleset)
		// A child inherits the confinement of the thread that starts it. A
		// wrapper program would do too, but costs 5 ms.
		err = onThreadThatEnds(func() error {
			if err := errors.Join(unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), llsyscall.LandlockRestrictSelf(ruleset, flags)); err != nil {
				return fmt.Errorf("cannot enter the sandbox: %w", err)
			}
			return cmd.Start()
		})
	}
	if err != nil {
		return err
	}
	// Limiting address space instead would stop Go programs from starting. This
	// fails only if the child is gone or the user's own limit is lower.
	limit := uint64(p.MemoryMB()) << 20
	_ = unix.Prlimit(cmd.Process.Pid, unix.RLIMIT_DATA, &unix.Rlimit{Cur: limit, Max: limit}, nil)
	return nil
}

// onThreadThatEnds runs f on a thread that nothing else will ever use.
func onThreadThatEnds(f func() error) error {
	result := make(chan error)
	go func() {
		runtime.LockOSThread()
		if unix.Gettid() == os.Getpid() {
			// The main thread cannot end. While we hold it, the next try gets another.
			defer runtime.UnlockOSThread()
			result <- onThreadThatEnds(f)
			return
		}
		result <- f()
	}()
	return <-result
}

func (p Policy) rules() []landlock.Rule {
	const (
		read = llsyscall.AccessFSReadFile | llsyscall.AccessFSReadDir
		run  = read | llsyscall.AccessFSExecute
		// Of all rights, only these apply to something that is not a folder.
		ofFiles = llsyscall.AccessFSExecute | llsyscall.AccessFSReadFile | llsyscall.AccessFSWriteFile |
			llsyscall.AccessFSTruncate | llsyscall.AccessFSResolveUnix
	)
	write := landlock.AccessFSSet(read | llsyscall.AccessFSWriteFile | llsyscall.AccessFSTruncate | llsyscall.AccessFSResolveUnix |
		llsyscall.AccessFSRemoveDir | llsyscall.AccessFSRemoveFile | llsyscall.AccessFSMakeDir | llsyscall.AccessFSMakeReg |
		llsyscall.AccessFSMakeSock | llsyscall.AccessFSMakeFifo | llsyscall.AccessFSMakeSym)
	// On a kernel without this right, asking for it would switch Landlock off.
	if landlockABI() >= 2 {
		write |= llsyscall.AccessFSRefer
	}

	var rules []landlock.Rule
	allow := func(access landlock.AccessFSSet, paths []string) {
		for _, path := range paths {
			if info, err := os.Stat(path); err == nil && info.IsDir() {
				rules = append(rules, landlock.PathAccess(access, path).IgnoreIfMissing())
			} else if err == nil {
				rules = append(rules, landlock.PathAccess(access&ofFiles, path).IgnoreIfMissing())
			}
		}
	}
	r := p.reach()
	allow(read, r.read)
	allow(run, r.run)
	allow(write, r.write)
	for _, port := range r.ports {
		rules = append(rules, landlock.ConnectTCP(uint16(port)))
	}
	if len(r.ports) > 0 {
		rules = append(rules, landlock.BindUDP(0), landlock.ConnectSendUDP(dnsPort))
	}
	return rules
}

// Identify returns a value that changes when one of the paths is replaced. A
// process is confined to files and not to their names, so it cannot read the new one.
func Identify(lists ...[]string) (inodes []uint64) {
	for _, path := range slices.Concat(lists...) {
		var info unix.Stat_t
		_ = unix.Stat(path, &info) // what is missing has inode 0
		inodes = append(inodes, info.Ino)
	}
	return inodes
}
