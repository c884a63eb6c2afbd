package bridge

import (
	"fmt"
	"sync"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// keeperTime is zero: there is no keeper, and no signal that could end a stuck call gently.
const keeperTime = 0

// stackTime is more than status.py waits between two looks at its file, which is how it is asked here.
const stackTime = 400 * time.Millisecond

func askForStack(int) {}

// detached keeps Ctrl-C from the worker: the trainer saves first, and then ends it.
func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP}
}

// family is a job object. Windows kills its members when its handle closes, however that happens.
type family struct {
	mu  sync.Mutex
	job windows.Handle
}

// adopt puts a process, and every child that it starts from now on, in the job. A virtual
// environment's python.exe is a launcher, so the worker is adopted too, before it gets its job.
func (f *family) adopt(pid int) {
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

func (f *family) kill() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.job != 0 {
		_ = windows.CloseHandle(f.job)
		f.job = 0
	}
}

func (p *process) howItEnded() string {
	if status := uint32(p.cmd.ProcessState.ExitCode()); status >= 0xC0000000 {
		return fmt.Sprintf("crashed with status %#x", status)
	}
	return fmt.Sprintf("exited with status %d", p.cmd.ProcessState.ExitCode())
}
