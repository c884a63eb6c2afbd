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
	t.Parallel()
	emulator, root := testutil.Need(t, "qemu-x86_64"), in(t, testutil.Root())
	mentions(t, root.do("go", "test", "-exec", emulator+" -cpu Haswell", "-vet=off", "-v", "-run", "SameNumbers|Agrees|Batch|Trial", "./internal/compute/kernel"),
		"checking avx2", "--- PASS: TestEverySetAgreesWithPlainGo")
	mentions(t, root.do("go", "run", "-exec", emulator+" -cpu Nehalem", "./cmd/surefoot", "version"), "go kernels")
}
