// Package machine says how much memory a run can have.
package machine

import (
	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/shirou/gopsutil/v4/mem"
)

// Memory is in bytes. A figure that the system will not give is 0.
type Memory struct {
	Total uint64 `json:"total"`
	Free  uint64 `json:"free"`
	// Container is the limit on this process's control group, if that is below Total.
	Container uint64 `json:"container,omitempty"`
}

// ReadMemory asks the system.
func ReadMemory() (m Memory) {
	if system, err := mem.VirtualMemory(); err == nil {
		m.Total, m.Free = system.Total, system.Available
	}
	if limit, err := memlimit.FromCgroup(); err == nil && limit < m.Total {
		m.Container = limit
	}
	return m
}
