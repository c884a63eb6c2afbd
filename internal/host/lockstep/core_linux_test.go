package lockstep

import (
	"os/exec"
	"runtime"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func coresOf(t *testing.T, pid int) (cores unix.CPUSet) {
	t.Helper()
	if err := unix.SchedGetaffinity(pid, &cores); err != nil {
		t.Error(err)
	}
	return cores
}

func startPeer(t *testing.T) (pid int) {
	t.Helper()
	peer := exec.CommandContext(t.Context(), "sleep", "60")
	if err := peer.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = peer.Wait() })
	return peer.Process.Pid
}

func TestEachPairGetsACoreOfItsOwnAndGivesItBack(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	all := coresOf(t, 0)
	if all.Count() < 2 {
		t.Skip("this test needs two cores")
	}
	first, second := startPeer(t), startPeer(t)
	other, done, released := make(chan unix.CPUSet), make(chan struct{}), make(chan struct{})
	go func() {
		defer close(released)
		defer shareCore(second)()
		other <- coresOf(t, second)
		<-done
	}()
	others := <-other
	release := shareCore(first)
	if ours := coresOf(t, 0); ours.Count() != 1 || ours != coresOf(t, first) || ours == others {
		t.Errorf("the cores are %x for the thread, %x for its peer and %x for the other pair",
			ours[0], coresOf(t, first)[0], others[0])
	}
	release()
	close(done)
	<-released
	for _, pid := range []int{0, first, second} {
		if coresOf(t, pid) != all {
			t.Errorf("process %d has not got its cores back", pid)
		}
	}
}

func TestAPeerKeepsTheCoresThatItChose(t *testing.T) {
	all, peer := coresOf(t, 0), startPeer(t)
	if all.Count() < 2 {
		t.Skip("this test needs two cores")
	}
	chosen := all
	for core := 0; chosen == all; core++ {
		chosen.Clear(core)
	}
	if err := unix.SchedSetaffinity(peer, &chosen); err != nil {
		t.Fatal(err)
	}
	release := shareCore(peer)
	during := coresOf(t, peer)
	release()
	if during != chosen || coresOf(t, peer) != chosen {
		t.Error("the peer's cores were changed")
	}
}

func TestOnlyAPeerThatHasBeenQuickIsBound(t *testing.T) {
	all, peer := coresOf(t, 0), startPeer(t)
	if all.Count() < 2 {
		t.Skip("this test needs two cores")
	}
	var b Binding
	isBound := func(peers int) bool {
		b.Bind(peer, peers)
		defer b.Unbind()
		return coresOf(t, peer) != all
	}
	countQuickCalls := func() {
		for range 10_000 {
			b.Count(time.Now())
		}
	}
	if isBound(1) {
		t.Error("it was bound before any call")
	}
	b.Count(time.Now().Add(-time.Second))
	if isBound(1) {
		t.Error("it was bound after a slow call")
	}
	countQuickCalls()
	if !isBound(1) {
		t.Error("it was not bound after quick calls")
	}
	countQuickCalls()
	if isBound(runtime.GOMAXPROCS(0) + 1) {
		t.Error("it was bound with too few processors for its peers")
	}
}
