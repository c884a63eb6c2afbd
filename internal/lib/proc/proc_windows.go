package proc

import (
	"fmt"
	"os"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// detached gives a child a hidden console of its own, so that Ctrl-C, Ctrl-Break and the closing of the parent's
// window do not reach it. The parent can then save its work before it ends the child. A game's own windows are not
// hidden.
func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW}
}

// group is a job object. Windows kills its members when its handle closes, however that happens.
type group struct {
	mu  sync.Mutex
	job windows.Handle
}

// add puts a process, and every child that it starts from now on, in the job.
func (g *group) add(pid int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.job == 0 {
		job, err := windows.CreateJobObject(nil, nil)
		if err != nil {
			return
		}
		var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
		limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
		_, _ = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
			uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
		g.job = job
	}
	const access = windows.PROCESS_SET_QUOTA | windows.PROCESS_TERMINATE
	if process, err := windows.OpenProcess(access, false, uint32(pid)); err == nil {
		_ = windows.AssignProcessToJobObject(g.job, process)
		_ = windows.CloseHandle(process)
	}
}

func (g *group) kill() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.job != 0 {
		_ = windows.CloseHandle(g.job)
		g.job = 0
	}
}

func describeExit(state *os.ProcessState) string {
	if status := uint32(state.ExitCode()); status >= 0xC0000000 {
		return fmt.Sprintf("crashed with status %#x", status)
	}
	return fmt.Sprintf("exited with status %d", state.ExitCode())
}
