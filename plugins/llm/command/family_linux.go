package command

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"sync"

	"golang.org/x/sys/unix"
)

const (
	lastPID = 1 << 22 // the most that Linux can be set to allow
	// nearbyPIDs is how far past the program's its children's ids usually lie.
	nearbyPIDs = 1 << 15
)

// A family is a program and its descendants.
//
// The sandbox hides /proc, so they are known by a mark that all inherit, even
// orphans: a random value of RLIMIT_LOCKS, which Linux no longer enforces.
type family struct{ mark uint64 }

// marking is held while this process wears a mark, to hand it down.
var marking sync.Mutex

func newFamily() family { return family{mark: 1<<62 | rand.Uint64N(1<<62)} }

func (f family) start(cmd *exec.Cmd) error {
	marking.Lock()
	defer marking.Unlock()
	// Without the mark, children are left until the plugin's group is killed.
	var own unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_LOCKS, &own) == nil &&
		unix.Setrlimit(unix.RLIMIT_LOCKS, &unix.Rlimit{Cur: f.mark, Max: own.Max}) == nil {
		defer func() { _ = unix.Setrlimit(unix.RLIMIT_LOCKS, &own) }()
	}
	return cmd.Start()
}

func (f family) kill(program *os.Process) error {
	// Cancellation can come before start has taken the mark off this process.
	marking.Lock()
	err := program.Kill()
	marking.Unlock()
	f.killBetween(program.Pid+1, program.Pid+nearbyPIDs)
	go f.killBetween(1, lastPID) // too slow to wait for
	return err
}

// killBetween goes upwards, so that it also meets what is forked meanwhile.
func (f family) killBetween(first, last int) {
	var limit unix.Rlimit
	for pid := first; pid <= last; pid++ {
		if unix.Prlimit(pid, unix.RLIMIT_LOCKS, nil, &limit) == nil && limit.Cur == f.mark {
			_ = unix.Kill(pid, unix.SIGKILL)
		}
	}
}
