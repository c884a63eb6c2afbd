//go:build !linux && !darwin && !windows

package proc

// Debugged is false, since this system is not asked.
func (*Process) Debugged() bool { return false }
