package desktops

import (
	"runtime"
	"testing"

	"github.com/surefoot-rl/surefoot/internal/testutil"
)

// A processor with AVX-512 runs AVX2 kernels that one without it would refuse.
func TestOlderProcessors(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("these are amd64 processors")
	}
	testutil.Heavy(t)
	t.Parallel()
	emulator := testutil.Need(t, "qemu-x86_64")
	root := in(t, testutil.Root())
	out := root.do("go", "test", "-exec", emulator+" -cpu Haswell", "-vet=off", "-v",
		"-run", "SameNumbers|Agrees|Batch|Trial", "./internal/compute/kernel")
	mentions(t, out, "checking avx2", "--- PASS: TestEverySetAgreesWithPlainGo")
	mentions(t, root.do("go", "run", "-exec", emulator+" -cpu Nehalem", "./cmd/surefoot", "version"), "go kernels")
}
