package rundir

import (
	"fmt"
	"os"
)

// locate asks the system where an open folder is now. It gives "" if that cannot be known.
func locate(root *os.Root) string {
	self, err := root.Open(".")
	if err != nil {
		return ""
	}
	defer func() { _ = self.Close() }()
	path, _ := os.Readlink(fmt.Sprint("/proc/self/fd/", self.Fd()))
	return path
}
