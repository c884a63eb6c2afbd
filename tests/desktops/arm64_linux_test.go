package desktops

import (
	"runtime"
	"testing"

	"github.com/surefoot-rl/surefoot/internal/testutil"
)

func qemu(t *testing.T) string {
	t.Helper()
	if runtime.GOARCH == "arm64" {
		t.Skip("the other tests run on arm64 here")
	}
	return testutil.Need(t, "qemu-aarch64")
}

func TestNEONKernels(t *testing.T) {
	testutil.Heavy(t)
	t.Parallel()
	root := in(t, testutil.Root(), target("linux", "arm64")...)
	out := root.do("go", "test", "-exec", qemu(t), "-vet=off", "-v", "./internal/compute/kernel")
	mentions(t, out,
		"checking neon", "--- PASS: TestEverySetAgreesWithPlainGo", "--- PASS: TestAssemblySetsGiveTheSameNumbers")
}

func TestTrainingOnArm64(t *testing.T) {
	testutil.Slow(t)
	t.Parallel()
	d := in(t, newFolder(t))
	archive := release(newClone(t), "linux/arm64/static").the("*.tar.gz")
	d.surefoot = []string{qemu(t), unpack(t, archive).path("surefoot")}
	mentions(t, d.say("version"), "linux/arm64", "neon kernels")
	learnsAndResumes(d)
}
