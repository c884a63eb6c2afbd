//go:build unix

package game

import "syscall"

const errPortInUse = syscall.EADDRINUSE

var programEndings = []string{""}
