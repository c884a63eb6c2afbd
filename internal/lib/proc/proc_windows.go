package proc

import (
	"fmt"
	"os"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Detached gives a program a hidden console of its own, which keeps Ctrl-C, Ctrl-Break and the closing of the
// trainer's window from it: the trainer saves first, and then ends it. A game's own windows are not hidden.
func Detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW}
}

// Family is a job object. Windows kills its members when its handle closes, however that happens.
type Family struct {
	mu  sync.Mutex
	job windows.Handle
}

// Adopt puts a process, and every child that it starts from now on, in the job.
func (f *Family) Adopt(pid int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.job == 0 {
		job, err := windows.CreateJobObject(nil, nil)
		if err != nil {
			return
		}
		var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
		limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
		_, _ = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
		f.job = job
	}
	if process, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE, false, uint32(pid)); err == nil {
		_, _ = windows.AssignProcessToJobObject(f.job, process), windows.CloseHandle(process)
	}
}

// Kill ends every member.
func (f *Family) Kill() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.job != 0 {
		_ = windows.CloseHandle(f.job)
		f.job = 0
	}
}

// HowItEnded continues a sentence about a process that has.
func HowItEnded(state *os.ProcessState) string {
	if status := uint32(state.ExitCode()); status >= 0xC0000000 {
		return fmt.Sprintf("crashed with status %#x", status)
	}
	return fmt.Sprintf("exited with status %d", state.ExitCode())
}
