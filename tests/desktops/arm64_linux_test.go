package desktops

import (
	"runtime"
	"testing"

	"github.com/surefoot-rl/surefoot/internal/testkit"
)

// arm64 gives the emulator, and the variables that build for it. Vulkan is left out, since loading it takes arm64's C library.
func arm64(t *testing.T) (qemu string, variables []string) {
	t.Helper()
	if runtime.GOARCH == "arm64" {
		t.Skip("the other tests run on arm64 here")
	}
	return testkit.Need(t, "qemu-aarch64"), append(target("linux", "arm64"), "GOFLAGS=-tags=novulkan")
}

func TestNEONKernels(t *testing.T) {
	t.Parallel()
	qemu, variables := arm64(t)
	out := in(t, testkit.Root(), variables...).do("go", "test", "-exec", qemu, "-vet=off", "-v", "./internal/compute/kernel")
	mentions(t, out, "checking neon", "--- PASS: TestEverySetAgreesWithPlainGo", "--- PASS: TestAssemblySetsGiveTheSameNumbers")
}

func TestTrainingOnArm64(t *testing.T) {
	slow(t)
	t.Parallel()
	qemu, variables := arm64(t)
	d := built(t, variables, qemu)
	mentions(t, d.say("version"), "linux/arm64", "neon kernels")
	learnsAndResumes(d)
}
