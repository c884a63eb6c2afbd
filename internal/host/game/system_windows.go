package game

import "golang.org/x/sys/windows"

const errPortInUse = windows.WSAEADDRINUSE

var programSuffixes = []string{"", ".exe"}
