package rundir

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/robustio"
	"golang.org/x/sys/windows"
)

func isFull(err error) bool {
	return errors.Is(err, windows.ERROR_DISK_FULL) || errors.Is(err, windows.ERROR_HANDLE_DISK_FULL) ||
		errors.Is(err, windows.ERROR_DISK_QUOTA_EXCEEDED)
}

// isUnreadable reports a fault in the disk, as opposed to a lack of permission.
func isUnreadable(err error) bool {
	return errors.Is(err, windows.ERROR_CRC) || errors.Is(err, windows.ERROR_FILE_CORRUPT)
}

// isHeld reports that a file could not be replaced because some program has it open.
func isHeld(err error) bool {
	_, renaming := errors.AsType[*os.LinkError](err)
	return renaming && (errors.Is(err, windows.ERROR_ACCESS_DENIED) || errors.Is(err, windows.ERROR_SHARING_VIOLATION))
}

// rename tries again while a reader or a virus scanner has either file open.
func (f *folder) rename(from, to string) error {
	return robustio.Rename(filepath.Join(f.path(), from), filepath.Join(f.path(), to))
}
