package proc

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
)

// Debugged reports whether a debugger may be holding the process, or one that it started, as a launch script does.
func (p *Process) Debugged() bool { return isHeld(fmt.Sprint(p.PID())) }

func isHeld(pid string) bool {
	// The state follows the program's name, which is in brackets. A lower-case t is a stop for a tracer.
	stat, _ := os.ReadFile("/proc/" + pid + "/stat")
	if bytes.HasPrefix(stat[bytes.LastIndexByte(stat, ')')+1:], []byte(" t")) {
		return true
	}
	children, _ := os.ReadFile("/proc/" + pid + "/task/" + pid + "/children")
	return slices.ContainsFunc(strings.Fields(string(children)), isHeld)
}
