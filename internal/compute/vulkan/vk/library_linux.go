//go:build !novulkan && (amd64 || arm64)

package vk

import "github.com/ebitengine/purego"

func openLibrary() (find func(name string) (uintptr, error), err error) {
	library, err := purego.Dlopen("libvulkan.so.1", purego.RTLD_NOW|purego.RTLD_LOCAL)
	return func(name string) (uintptr, error) { return purego.Dlsym(library, name) }, err
}

func invoke(address uintptr, args []uintptr) uintptr {
	result, _, _ := purego.SyscallN(address, args...)
	return result
}

func newCallback(f any) uintptr { return purego.NewCallback(f) }
