package sysmem

import (
	"fmt"
	"math"
	"os"

	"golang.org/x/sys/unix"
)

// addressable gives the least that the limits on address space and on data leave, or 0 if there are none.
func addressable() (left uint64) {
	var pages [6]uint64
	usage, _ := os.ReadFile("/proc/self/statm")
	_, _ = fmt.Sscan(string(usage), &pages[0], &pages[1], &pages[2], &pages[3], &pages[4], &pages[5])
	for resource, used := range map[int]uint64{unix.RLIMIT_AS: pages[0], unix.RLIMIT_DATA: pages[5]} {
		var limit unix.Rlimit
		if unix.Getrlimit(resource, &limit) != nil || limit.Cur == math.MaxUint64 {
			continue
		}
		room := max(1, limit.Cur-min(limit.Cur, used*uint64(os.Getpagesize())))
		if left == 0 || room < left {
			left = room
		}
	}
	return left
}
