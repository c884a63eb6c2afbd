package lockstep

import (
	"runtime"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// claimed has the cores that shareCore has given out.
var claimed struct {
	sync.Mutex
	cores unix.CPUSet
}

// shareCore keeps the calling goroutine and the main thread of another process on one core, until the same goroutine
// calls release. The system would otherwise often wake each on another core, where it starts late or in another's way.
//
// It does nothing if every core is claimed, or if the process has chosen its own cores.
func shareCore(pid int) (release func()) {
	runtime.LockOSThread()
	var allowed, theirs, one unix.CPUSet
	if unix.SchedGetaffinity(0, &allowed) != nil || unix.SchedGetaffinity(pid, &theirs) != nil || theirs != allowed {
		return runtime.UnlockOSThread
	}
	core, ok := claim(&allowed)
	if !ok {
		return runtime.UnlockOSThread
	}
	one.Set(core)
	_ = unix.SchedSetaffinity(pid, &one)
	_ = unix.SchedSetaffinity(0, &one)
	return func() {
		if unix.SchedGetaffinity(pid, &theirs) == nil && theirs == one {
			_ = unix.SchedSetaffinity(pid, &allowed)
		}
		_ = unix.SchedSetaffinity(0, &allowed)
		runtime.UnlockOSThread()
		claimed.Lock()
		defer claimed.Unlock()
		claimed.cores.Clear(core)
	}
}

// claim takes the first free core from the current one on. The system chose that one, knowing what else is running.
func claim(allowed *unix.CPUSet) (core int, ok bool) {
	const cores = int(8 * unsafe.Sizeof(*allowed))
	var current uint32
	_, _, _ = unix.RawSyscall(unix.SYS_GETCPU, uintptr(unsafe.Pointer(&current)), 0, 0)
	claimed.Lock()
	defer claimed.Unlock()
	for i := range cores {
		if core = (int(current) + i) % cores; allowed.IsSet(core) && !claimed.cores.IsSet(core) {
			claimed.cores.Set(core)
			return core, true
		}
	}
	return 0, false
}
