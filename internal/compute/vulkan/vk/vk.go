// Package vk calls the little of Vulkan that computing needs, in a library that it loads at run time.
//
// The structures that it passes are laid out as the C header's are on 64-bit processors, and keep its names.
package vk

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"unsafe"
)

// Result is a VkResult.
type Result int32

// The results that are told apart.
const (
	Success              Result = 0
	Timeout              Result = 2
	OutOfHostMemory      Result = -1
	OutOfDeviceMemory    Result = -2
	InitializationFailed Result = -3
	DeviceLost           Result = -4
	LayerNotPresent      Result = -6
	IncompatibleDriver   Result = -9
	TooManyObjects       Result = -10
	NotPermitted         Result = -1000174001
	// Dropped is not Vulkan's. From [Sabotage], it leaves the call out and reports success.
	Dropped Result = 1 << 30
)

var resultNames = map[Result]string{
	Timeout:              "VK_TIMEOUT",
	OutOfHostMemory:      "VK_ERROR_OUT_OF_HOST_MEMORY",
	OutOfDeviceMemory:    "VK_ERROR_OUT_OF_DEVICE_MEMORY",
	InitializationFailed: "VK_ERROR_INITIALIZATION_FAILED",
	DeviceLost:           "VK_ERROR_DEVICE_LOST",
	-5:                   "VK_ERROR_MEMORY_MAP_FAILED",
	LayerNotPresent:      "VK_ERROR_LAYER_NOT_PRESENT",
	IncompatibleDriver:   "VK_ERROR_INCOMPATIBLE_DRIVER",
	TooManyObjects:       "VK_ERROR_TOO_MANY_OBJECTS",
	-13:                  "VK_ERROR_UNKNOWN",
	NotPermitted:         "VK_ERROR_NOT_PERMITTED",
}

// Error implements error.
func (r Result) Error() string {
	if name, ok := resultNames[r]; ok {
		return name
	}
	return fmt.Sprint("VkResult ", int32(r))
}

// Sabotage lets a test make calls fail. It is asked before each call that can, by that call's
// name, and what it gives is returned in the call's place unless it is Success.
var Sabotage atomic.Pointer[func(call string) Result]

// function is an entry point of the library.
type function struct {
	name    string
	address uintptr
}

var functions []*function

func declare(name string) *function {
	functions = append(functions, &function{name: name})
	return functions[len(functions)-1]
}

var load = sync.OnceValue(func() error {
	find, err := openLibrary()
	for i := 0; i < len(functions) && err == nil; i++ {
		functions[i].address, err = find(functions[i].name)
	}
	return err
})

//go:uintptrescapes
func (f *function) call(args ...uintptr) uintptr { return invoke(f.address, args) }

//go:uintptrescapes
func (f *function) try(args ...uintptr) error {
	result := Success
	if sabotage := Sabotage.Load(); sabotage != nil {
		result = (*sabotage)(f.name)
	}
	if result == Success {
		result = Result(invoke(f.address, args))
	}
	if result == Success || result == Dropped {
		return nil
	}
	return fmt.Errorf("%s gave %w", f.name, result)
}

// ErrLeftOut is why a build without Vulkan has none.
var ErrLeftOut = errors.New("this build of Surefoot leaves Vulkan out")

// header begins most structures.
type header struct {
	sType uint32
	pNext unsafe.Pointer
}

func cString(s string) *byte { return &append([]byte(s), 0)[0] }

func goString(p *byte) string {
	n := 0
	for p != nil && *(*byte)(unsafe.Add(unsafe.Pointer(p), n)) != 0 {
		n++
	}
	return string(unsafe.Slice(p, n))
}
