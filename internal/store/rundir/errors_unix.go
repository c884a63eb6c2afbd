//go:build unix

package rundir

import (
	"errors"
	"syscall"
)

func isFull(err error) bool { return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) }

// isUnreadable reports a fault in the disk, as opposed to a lack of permission.
func isUnreadable(err error) bool {
	return errors.Is(err, syscall.EIO) || errors.Is(err, syscall.EBADMSG)
}

// isHeld is never so: a file can be replaced while it is open.
func isHeld(error) bool { return false }

func (f *folder) rename(from, to string) error { return f.Rename(from, to) }
