//go:build novulkan || !(linux || windows) || !(amd64 || arm64)

package vk

func openLibrary() (find func(name string) (uintptr, error), err error) { return nil, ErrLeftOut }

func invoke(uintptr, []uintptr) uintptr { panic(ErrLeftOut) }

func newCallback(any) uintptr { panic(ErrLeftOut) }
