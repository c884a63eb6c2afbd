//go:build !purego && !linux

package kernel

// permitAMX has nothing to ask for: other systems allow AMX wherever they report it.
func permitAMX() bool { return true }
