//go:build !purego

package kernel

import "syscall"

// permitAMX asks for the tiles' state to be saved with the process's. Without that, Linux kills one that uses them.
func permitAMX() bool {
	const requestPermission, tileData = 0x1023, 18
	_, _, errno := syscall.RawSyscall(syscall.SYS_ARCH_PRCTL, requestPermission, tileData, 0)
	return errno == 0
}
