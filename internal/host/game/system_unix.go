//go:build unix

package game

import "syscall"

const errPortInUse = syscall.EADDRINUSE

var programSuffixes = []string{""}
