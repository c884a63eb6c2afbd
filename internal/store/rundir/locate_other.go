//go:build !linux && !darwin

package rundir

import "os"

// locate finds nothing. Windows does not let a folder be renamed while its lock is open.
func locate(*os.Root) string { return "" }
