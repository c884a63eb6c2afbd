package gpu

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"runtime/debug"
	"time"

	"github.com/surefoot-rl/surefoot/internal/compute/vulkan"
	"github.com/surefoot-rl/surefoot/internal/ui/doctor"
)

// python is an interpreter, and which of the packages it has. Its path is empty if there is none.
type python struct {
	path         string
	torch, atari bool
}

const findPackages = `import importlib.util, json
for name in "torch", "ale_py", "gymnasium":
    print(json.dumps({"name": name, "value": int(importlib.util.find_spec(name) is not None)}))`

// findPython takes the one that is named, or else the first that has PyTorch, or else the first.
func findPython(named string, deadline time.Time) (found python, err error) {
	names := []string{"python3", "python"}
	if named != "" {
		names = []string{named}
	}
	for _, name := range names {
		has, err := read(exec.Command(name, "-c", findPackages), after(deadline, 0.5))
		if err != nil && named != "" {
			return found, fmt.Errorf("-python is %s, which %w", named, err)
		}
		p := python{path: name, torch: has["torch"].Value > 0, atari: has["ale_py"].Value*has["gymnasium"].Value > 0}
		if p.torch {
			return p, nil
		} else if len(has) > 0 {
			found = cmp.Or(found, p)
		}
	}
	return found, nil
}

// describe reports what `surefoot doctor` does, and the GPUs in JSON.
func (j job) describe(report reporter) error {
	version := "of an unknown version"
	if build, ok := debug.ReadBuildInfo(); ok {
		version = build.Main.Version
	}
	r := doctor.Examine(context.Background(), version, j.Python)
	gpus, err := json.Marshal(r.GPUs)
	report(reading{Name: "machine", Text: r.String()})
	report(reading{Name: "gpus", Text: string(gpus)})
	return err
}

// describeMachine begins the report, and chooses the card.
func (b *bench) describeMachine(deadline time.Time) (err error) {
	if b.python, err = findPython(b.interpreter, after(deadline, 0.5)); err != nil {
		return err
	}
	got := b.do("Listing the GPUs", job{Kind: "describe"}, deadline)
	var gpus []vulkan.GPU
	if err := json.Unmarshal([]byte(got["gpus"].Text), &gpus); err != nil {
		b.printProblems()
		return fmt.Errorf("the GPUs were not listed within half of -limit (%w)", err)
	}
	b.printf("# Surefoot's GPU benchmark\n\n```\n%s```\n\n", got["machine"].Text)
	switch {
	case b.number >= len(gpus):
		return fmt.Errorf("-card is %d, but there is no GPU of that number", b.number)
	case b.number >= 0:
		b.card = &gpus[b.number]
	case len(gpus) > 0:
		b.card = new(vulkan.Best(gpus))
	}
	b.printf("%s\n", b.describeCard())
	if b.shrink > 1 {
		b.printf("\nThe rows are divided by %d, so no speed is held to its target.\n", b.shrink)
	}
	return nil
}

func (b *bench) describeCard() string {
	switch {
	case b.card == nil:
		return "**There is no GPU here that Vulkan can use**, so only the CPU and PyTorch are measured. " +
			"On Linux, Vulkan needs its loader, `libvulkan.so.1`, as well as the GPU's driver."
	case b.card.Kind == vulkan.Software:
		return fmt.Sprintf("**%s is a software driver, and no GPU. No figure below is a GPU's.**", b.card.Name)
	}
	return fmt.Sprintf("The GPU is %s: %s.", b.device(), b.card.Name)
}

// device is the setting that names the card.
func (b *bench) device() string { return fmt.Sprint("vulkan:", b.card.Number) }

func (b *bench) isHardware() bool { return b.card != nil && b.card.Kind != vulkan.Software }

// label is the card's name in tables.
func (b *bench) label() string {
	if b.card != nil && !b.isHardware() {
		return "Software driver (no GPU)"
	}
	return "GPU"
}
