package main

import (
	"math"
	"os"
)

// Windows does not keep the figure once a process has ended.
func peakMegabytes(*os.ProcessState) float64 { return math.NaN() }
