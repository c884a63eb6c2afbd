// Package sysmem says how much memory a run can have.
package sysmem

import (
	"fmt"
	"os"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"
	"github.com/shirou/gopsutil/v4/mem"

	"github.com/surefoot-rl/surefoot/internal/core/finding"
)

// Memory is in bytes. A value that the system will not give is 0.
type Memory struct {
	Total uint64 `json:"total"`
	Free  uint64 `json:"free"`
	// Container is the limit on this process's control group, if that is below Total.
	Container uint64 `json:"container,omitempty"`
	// Addressable is how much more this process may map, if it has a limit such as ulimit -v.
	Addressable uint64 `json:"addressable,omitempty"`
}

// ReadMemory asks the system.
func ReadMemory() (m Memory) {
	if system, err := mem.VirtualMemory(); err == nil {
		m.Total, m.Free = system.Total, system.Available
	}
	if limit, err := memlimit.FromCgroup(); err == nil && limit < m.Total {
		m.Container = limit
	}
	m.Addressable = addressable()
	return m
}

// RaiseLimit is the advice for a process that its Addressable holds back.
const RaiseLimit = "Raise the limit that ulimit -v or ulimit -d has set."

// Usable is how much data fits in what is Addressable, with room for garbage and for threads' stacks.
// Go cannot recover from passing that limit, so the margin is wide.
func (m Memory) Usable() float64 {
	const stackBytes, minBytes = 256 << 20, 16 << 20
	return max(minBytes, (float64(m.Addressable)-stackBytes)/2)
}

// CheckFile refuses a file of weights that is too large to read under a limit on the address space.
func CheckFile(path string) error {
	const copies = 3
	info, err := os.Stat(path)
	m := Memory{Addressable: addressable()}
	if err != nil || m.Addressable == 0 || copies*float64(info.Size()) <= 2*m.Usable() {
		return nil
	}
	return finding.Refuse(fmt.Sprintf("%s has %s, which is too much for the limit on this process's address space",
		path, humanize.Bytes(uint64(info.Size()))), RaiseLimit)
}
