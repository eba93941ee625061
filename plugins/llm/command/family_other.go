//go:build !linux

package command

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"time"
)

// A family is a program and its descendants, as the system's own tools list
// them. Orphans are left until the host ends the plugin.
type family struct{}

func newFamily() family { return family{} }

func (family) start(cmd *exec.Cmd) error { return cmd.Start() }

func (family) kill(program *os.Process) error {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	if runtime.GOOS == "windows" {
		_ = exec.CommandContext(ctx, "taskkill", "/T", "/F", "/PID", strconv.Itoa(program.Pid)).Run()
		return program.Kill()
	}
	table, _ := exec.CommandContext(ctx, "/bin/ps", "-A", "-o", "pid=", "-o", "ppid=").Output()
	children := map[int][]int{}
	for line := range strings.Lines(string(table)) {
		var pid, parent int
		if _, err := fmt.Sscan(line, &pid, &parent); err == nil {
			children[parent] = append(children[parent], pid)
		}
	}
	err := program.Kill()
	for queue := children[program.Pid]; len(queue) > 0; queue = append(queue[1:], children[queue[0]]...) {
		if child, err := os.FindProcess(queue[0]); err == nil {
			_ = child.Kill()
		}
	}
	return err
}
