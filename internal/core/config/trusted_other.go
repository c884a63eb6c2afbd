//go:build !unix

package config

import "io/fs"

// trusted is always true on Windows, where each user has a temporary folder of their own.
func trusted(_, _ fs.FileInfo) bool { return true }
