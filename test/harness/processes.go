package harness

import (
	"os/exec"
	"strconv"
	"strings"
	"syscall"
)

// Freeze stops the process where it is, as a paused virtual machine would.
func (o *Operator) Freeze() { o.space.Must(o.cmd.Process.Signal(syscall.SIGSTOP)) }

// Thaw lets it go on.
func (o *Operator) Thaw() { o.space.Must(o.cmd.Process.Signal(syscall.SIGCONT)) }

// Children returns the ID of each process that the operator has started, and that has not been waited for.
func (o *Operator) Children() (ids []string) {
	o.space.T.Helper()
	table, err := exec.Command("ps", "-A", "-o", "pid=,ppid=").Output()
	o.space.Must(err)
	for line := range strings.Lines(string(table)) {
		if fields := strings.Fields(line); fields[1] == strconv.Itoa(o.cmd.Process.Pid) {
			ids = append(ids, fields[0])
		}
	}
	return ids
}

// IsRunning reports whether a process has not ended.
func IsRunning(id string) bool {
	state, err := exec.Command("ps", "-o", "stat=", "-p", id).Output()
	return err == nil && !strings.HasPrefix(strings.TrimSpace(string(state)), "Z")
}

// HasEnded reports whether the operator's process has.
func (o *Operator) HasEnded() bool { return o.process.HasEnded() }
