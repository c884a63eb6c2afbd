//go:build !novulkan && (amd64 || arm64)

package vk

import (
	"fmt"
	"syscall"

	"golang.org/x/sys/windows"
)

// openLibrary looks only where drivers install it, and never in the working folder.
func openLibrary() (find func(name string) (uintptr, error), err error) {
	library, err := windows.LoadLibraryEx("vulkan-1.dll", 0, windows.LOAD_LIBRARY_SEARCH_SYSTEM32)
	if err != nil {
		return nil, fmt.Errorf("vulkan-1.dll: %w", err)
	}
	return func(name string) (uintptr, error) { return windows.GetProcAddress(library, name) }, nil
}

func invoke(address uintptr, args []uintptr) uintptr {
	result, _, _ := syscall.SyscallN(address, args...)
	return result
}

func newCallback(f any) uintptr { return syscall.NewCallback(f) }
