package cluster

import "syscall"

// childAttributes keeps Ctrl-C from a child, whose parent stops it in good order, and ties it to that parent.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
