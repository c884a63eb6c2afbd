//go:build !linux

package sysmem

// addressable finds no limit, since only Linux enforces one.
func addressable() uint64 { return 0 }
