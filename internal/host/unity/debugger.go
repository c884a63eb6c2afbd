package unity

import (
	"os/exec"
	"slices"
	"sync"
	"time"

	"github.com/shirou/gopsutil/v4/net"
)

// lookEvery limits the looks at a game's sockets, which are slow.
const lookEvery = time.Second

// debugger finds out whether a C# debugger has attached to a build. It does so through a socket of the game's own, so
// the system does not know that the game is being debugged.
type debugger struct {
	command *exec.Cmd
	output  *playerLog

	mu         sync.Mutex
	looked     time.Time
	isAttached bool
}

func (d *debugger) attached() bool {
	port := d.output.debuggerPort.Load()
	if port == 0 {
		return false
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if time.Since(d.looked) >= lookEvery {
		sockets, _ := net.ConnectionsPidWithoutUids("tcp", int32(d.command.Process.Pid))
		d.isAttached = slices.ContainsFunc(sockets, func(s net.ConnectionStat) bool {
			return s.Laddr.Port == port && s.Status == "ESTABLISHED"
		})
		d.looked = time.Now()
	}
	return d.isAttached
}
