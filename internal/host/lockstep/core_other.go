//go:build !linux

package lockstep

// ShareCore does nothing on this system.
func ShareCore(int) (release func()) { return func() {} }
