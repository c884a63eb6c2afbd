package proc

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

// Debugged reports whether a debugger may be holding the process.
func (p *Process) Debugged() bool {
	process, err := windows.OpenProcess(windows.PROCESS_QUERY_INFORMATION, false, uint32(p.PID()))
	if err != nil {
		return false
	}
	defer func() { _ = windows.CloseHandle(process) }()
	var port uintptr
	size := uint32(unsafe.Sizeof(port))
	err = windows.NtQueryInformationProcess(process, windows.ProcessDebugPort, unsafe.Pointer(&port), size, nil)
	return err == nil && port != 0
}
