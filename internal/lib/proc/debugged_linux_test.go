package proc

import (
	"fmt"
	"os/exec"
	"runtime"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func TestAProcessIsDebuggedOnlyWhileATracerHoldsIt(t *testing.T) {
	runtime.LockOSThread() // a tracer is a thread
	defer runtime.UnlockOSThread()
	p := start(t, exec.Command("sh", "-c", "sleep 600 & echo $!; wait"), Options{PipeStdout: true})
	var game int
	if _, err := fmt.Fscanln(p.Stdout, &game); err != nil {
		t.Fatal(err)
	}
	becomes := func(want bool) bool {
		for range 500 {
			if p.Debugged() == want {
				return true
			}
			time.Sleep(10 * time.Millisecond)
		}
		return false
	}
	if p.Debugged() {
		t.Fatal("it is held before any tracer came")
	}
	if err := unix.PtraceSeize(game); err != nil {
		t.Skip("this system allows no tracing:", err)
	}
	if err := unix.PtraceInterrupt(game); err != nil || !becomes(true) {
		t.Errorf("it is not seen to be held: %v", err)
	}
	if err := unix.PtraceDetach(game); err != nil || !becomes(false) {
		t.Errorf("it is still held: %v", err)
	}
}
