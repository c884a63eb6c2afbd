package proc

import "golang.org/x/sys/unix"

// Debugged reports whether a debugger may be holding the process.
func (p *Process) Debugged() bool {
	const traced = 0x800 // P_TRACED
	info, err := unix.SysctlKinfoProc("kern.proc.pid", p.PID())
	return err == nil && info.Proc.P_flag&traced != 0
}
