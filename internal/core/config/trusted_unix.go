//go:build unix

package config

import (
	"io/fs"
	"os"
	"syscall"
)

// trusted reports whether a file belongs to this user, or to whoever stored the settings that name it.
func trusted(file, settings fs.FileInfo) bool {
	owner := file.Sys().(*syscall.Stat_t).Uid
	return int(owner) == os.Getuid() || owner == settings.Sys().(*syscall.Stat_t).Uid
}
