package launcher_test

import (
	"runtime"
	"strconv"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/surefoot-rl/surefoot/internal/host"
)

func TestAGameAtABreakpointIsWaitedFor(t *testing.T) {
	runtime.LockOSThread() // a tracer is a thread
	defer runtime.UnlockOSThread()
	set, err := launch(t, 1, func(int, uint64) string { return ownID })
	if err != nil {
		t.Fatal(err)
	}
	h := set.Hosts[0]
	game, _ := strconv.Atoi(set.Spec().Groups[0].Name)
	if err := unix.PtraceSeize(game); err != nil {
		t.Skip("this system allows no tracing:", err)
	}
	if err := unix.PtraceInterrupt(game); err != nil {
		t.Fatal(err)
	}
	for deadline := time.Now().Add(time.Minute); h.Busy().WaitingFor == "" && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
	mentions(t, h.Busy().WaitingFor, "debugger")

	if err := unix.PtraceDetach(game); err != nil {
		t.Fatal(err)
	}
	if err := h.Advance([]*host.World{{}}); err != nil || h.Busy().WaitingFor != "" {
		t.Errorf("once it goes on, a call gives %v, and the wait is for %q", err, h.Busy().WaitingFor)
	}
}
