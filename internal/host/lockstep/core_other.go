//go:build !linux

package lockstep

// shareCore does nothing on this system.
func shareCore(int) (release func()) { return func() {} }
