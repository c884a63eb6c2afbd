package tests

import (
	"debug/elf"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot/internal/testutil"
)

// withoutVulkan trains where there is none, on a shape for which auto looks for a GPU.
func withoutVulkan(t *testing.T, binary, variable, cause string) {
	t.Helper()
	const wide = "--set net.hidden=256,256 --set ppo.minibatch=2048 --set ppo.epochs=1"
	for _, c := range []struct {
		args, says string
		exit       int
	}{
		{"doctor", "GPU        none: " + cause, 0},
		{"train cartpole --steps 2048 " + wide, "no GPU found", 0},
		{"train cartpole --set device=vulkan", "device is vulkan, but " + cause, 2},
	} {
		cmd := exec.CommandContext(t.Context(), binary, strings.Fields(c.args)...)
		cmd.Dir = t.TempDir()
		cmd.Env = append(os.Environ(), variable)
		out, _ := cmd.CombinedOutput()
		if cmd.ProcessState.ExitCode() != c.exit || !strings.Contains(string(out), c.says) {
			t.Errorf("%s: want exit %d and %q, but got %v:\n%s", c.args, c.exit, c.says, cmd.ProcessState, out)
		}
	}
}

func onLinux(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("this is about Linux's loader")
	}
}

func TestItTrainsWithNoVulkanLibrary(t *testing.T) {
	onLinux(t)
	folder := t.TempDir()
	if err := os.WriteFile(filepath.Join(folder, "libvulkan.so.1"), nil, 0o666); err != nil {
		t.Fatal(err)
	}
	withoutVulkan(t, program, "LD_LIBRARY_PATH="+folder, "there is no working Vulkan driver")
}

func TestATagLeavesVulkanOutForAStaticBinary(t *testing.T) {
	testutil.Slow(t)
	onLinux(t)
	static := filepath.Join(t.TempDir(), "surefoot")
	build := exec.CommandContext(t.Context(),
		"go", "build", "-trimpath", "-tags", "novulkan", "-ldflags=-s -w", "-o", static, "../cmd/surefoot")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	out, buildErr := build.CombinedOutput()
	file, err := elf.Open(static)
	if err := errors.Join(buildErr, err); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	defer func() { _ = file.Close() }()
	if slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
		t.Error("it needs a dynamic loader")
	}
	withoutVulkan(t, static, "WSL_DISTRO_NAME=", "this build of Surefoot leaves Vulkan out")
}

func TestDoctorNumbersTheGPUsForTheSetting(t *testing.T) {
	onLinux(t)
	doctor := exec.CommandContext(t.Context(), program, "doctor", "--json")
	doctor.Env = append(os.Environ(), "WSL_DISTRO_NAME=Debian")
	var report struct {
		GPUs  []struct{ Name string }
		Notes []string
	}
	out, err := doctor.Output()
	err = errors.Join(err, json.Unmarshal(out, &report))
	if err != nil || !strings.Contains(strings.Join(report.Notes, " "), "run Surefoot's Windows binary") {
		t.Fatalf("%v\n%s", err, out)
	}
	if len(report.GPUs) == 0 {
		testutil.Lacks(t, "a Vulkan driver")
	}
	r := train(t, "cartpole", "device=vulkan:0", "steps=100").finished()
	if !strings.Contains(r.output, `"gpu":"`+report.GPUs[0].Name+`"`) {
		t.Errorf("it did not learn on %v:\n%s", report.GPUs[0], r.output)
	}
}
