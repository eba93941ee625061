// Package sandbox confines a child process to its permissions, as far as the
// operating system can, and says how far that is.
package sandbox

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/suggest"
	"github.com/tenon/tenon/sdk"
)

// DefaultMemoryMB is the memory limit of a plugin that asks for none.
const DefaultMemoryMB = 2048

// A Mode says what to do about confinement. The zero Mode is BestEffort.
type Mode string

// The modes.
const (
	Required   Mode = "required"    // refuse to run a plugin unless files and ports are enforced
	BestEffort Mode = "best-effort" // enforce what this machine can
	Off        Mode = "off"
)

// ParseMode checks the name of a mode.
func ParseMode(s string) (Mode, error) {
	known := []string{string(Required), string(BestEffort), string(Off)}
	if !slices.Contains(known, s) {
		return "", fmt.Errorf("unknown sandbox mode %q%s", s, suggest.HintOrList(s, known))
	}
	return Mode(s), nil
}

// A Policy is all that one process may do.
type Policy struct {
	Mode Mode
	// Executable is the program that is started.
	Executable string
	// Libraries are the files and folders that it needs beside the system's.
	Libraries []string
	// PrivateDir is its own to write in.
	PrivateDir string
	// Grants has absolute paths, with any input among Read.
	Grants sdk.Permissions
}

// MemoryMB returns the limit on the process's data.
func (p Policy) MemoryMB() int {
	if p.Grants.MemoryMB > 0 {
		return p.Grants.MemoryMB
	}
	return DefaultMemoryMB
}

// Enforcement lists what a mode amounts to on this machine.
type Enforcement struct {
	Mode        Mode     `json:"mode"`
	Enforced    []string `json:"enforced"`
	NotEnforced []string `json:"not_enforced"`
}

// The Landlock versions that brought what "required" demands.
const (
	abiFiles = 1
	abiPorts = 4
)

// Describe says what the mode enforces here.
func (m Mode) Describe() Enforcement { return m.describe(landlockABI()) }

func (m Mode) describe(abi int) Enforcement {
	e := Enforcement{Mode: m, Enforced: []string{"environment variables", "host services"}}
	if m == "" {
		e.Mode = BestEffort
	}
	for _, control := range []struct {
		name string
		here bool
	}{
		{"memory", limitsMemory},
		{"files", abi >= abiFiles},
		{"programs", abi >= abiFiles},
		{"truncating files", abi >= 3},
		{"TCP ports", abi >= abiPorts},
		{"signals", abi >= 6},
		{"Unix sockets", abi >= 9},
		{"UDP", abi >= 10},
		{"which host is behind a port", false},
		{"Multipath TCP and other protocols", false},
		{"files' names, sizes and modes", false},
	} {
		if control.here && m != Off {
			e.Enforced = append(e.Enforced, control.name)
		} else {
			e.NotEnforced = append(e.NotEnforced, control.name)
		}
	}
	return e
}

// Check fails if the mode demands more than this machine can do.
func (m Mode) Check() error { return m.check(landlockABI()) }

func (m Mode) check(abi int) error {
	if m != Required || abi >= abiPorts {
		return nil
	}
	return fmt.Errorf(`the sandbox is required, but this machine enforces only %s; use Linux 6.7 or later with Landlock on, or "sandbox: best-effort"`,
		strings.Join(m.describe(abi).Enforced, ", "))
}

// Confines reports whether a denial may be the sandbox's doing.
func (m Mode) Confines() bool { return m != Off && landlockABI() >= abiFiles }
