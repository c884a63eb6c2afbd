// Package doctor describes the machine's processor, memory, GPUs and Python, for a bug report.
// It also notes anything about them that would slow or prevent training.
package doctor

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"runtime"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/shirou/gopsutil/v4/cpu"
	"github.com/shirou/gopsutil/v4/host"

	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
	"github.com/surefoot-rl/surefoot/internal/compute/vulkan"
	"github.com/surefoot-rl/surefoot/internal/core/sysmem"
)

// Report is what was found. A part that could not be read is empty.
type Report struct {
	Version   string `json:"version"`
	Go        string `json:"go"`
	System    string `json:"system"`
	Processor string `json:"processor"`
	Cores     int    `json:"cores"`
	// Kernels names the set of arithmetic kernels in use. Offered lists all that this processor can run, fastest first.
	Kernels string        `json:"kernels"`
	Offered []string      `json:"kernels_offered"`
	Memory  sysmem.Memory `json:"memory"`
	GPUs    []vulkan.GPU  `json:"gpus"`
	Python  *Python       `json:"python"`
	// Notes say what is wrong, and how to fix it.
	Notes []string `json:"notes"`

	noGPUReason string
}

// Examine looks at this machine, and at the Python that training would use.
func Examine(ctx context.Context, version, python string) Report {
	r := Report{
		Version: version,
		Go:      runtime.Version(),
		Cores:   runtime.GOMAXPROCS(0),
		Memory:  sysmem.ReadMemory(),
		Notes:   []string{},
	}
	platform, _, release, _ := host.PlatformInformationWithContext(ctx)
	r.System = strings.TrimSpace(fmt.Sprintf("%s/%s %s %s", runtime.GOOS, runtime.GOARCH, platform, release))
	if processors, _ := cpu.InfoWithContext(ctx); len(processors) > 0 {
		r.Processor = strings.TrimSpace(processors[0].ModelName)
	}
	for _, set := range kernel.Available() {
		r.Offered = append(r.Offered, set.Name)
	}
	switch set, err := kernel.Choose(); {
	case err != nil:
		r.note(err.Error())
	case set.Name != r.Offered[0]:
		r.Kernels = set.Name
		r.note(fmt.Sprintf("SUREFOOT_KERNELS makes training use %s. Without it, training would use the faster %s.",
			set.Name, r.Offered[0]))
	default:
		r.Kernels = set.Name
		if len(r.Offered) == 1 {
			r.note("This build has no fast kernels for this processor, so training is far slower than with AVX2.")
		}
	}
	r.examineGPUs()
	r.examinePython(ctx, python)
	return r
}

// note adds a note. It hides the path of the user's home folder, since reports are posted in public.
func (r *Report) note(text string) { r.Notes = append(r.Notes, withoutHome(text)) }

func withoutHome(text string) string {
	home, err := os.UserHomeDir()
	if err != nil {
		return text
	}
	return strings.ReplaceAll(text, home+string(os.PathSeparator), "~"+string(os.PathSeparator))
}

// String formats the report as plain text.
func (r Report) String() string {
	var out strings.Builder
	row := func(name, format string, values ...any) {
		fmt.Fprintf(&out, "%-10s %s\n", name, fmt.Sprintf(format, values...))
	}
	row("Surefoot", "%s, built with %s", r.Version, r.Go)
	row("System", "%s", r.System)
	row("Processor", "%s, %d cores in use", cmp.Or(r.Processor, "unknown"), r.Cores)
	row("Kernels", "%s (this processor can run %s)", cmp.Or(r.Kernels, "none"), strings.Join(r.Offered, ", "))
	memory := fmt.Sprintf("%s, of which %s is free", humanize.Bytes(r.Memory.Total), humanize.Bytes(r.Memory.Free))
	if r.Memory.Container > 0 {
		memory += "; the container allows " + humanize.Bytes(r.Memory.Container)
	}
	row("Memory", "%s", memory)
	if len(r.GPUs) == 0 {
		row("GPU", "none: %s", r.noGPUReason)
	}
	for _, gpu := range r.GPUs {
		row("GPU", "vulkan:%d is %s", gpu.Number, describeGPU(gpu))
	}
	if r.Python == nil {
		row("Python", "none")
	} else {
		row("Python", "%s, at %s", r.Python.Version, r.Python.Path)
		row("Packages", "%s", cmp.Or(r.Python.list(), "none of those that Surefoot works with"))
	}
	for _, note := range r.Notes {
		fmt.Fprintf(&out, "\n%s\n", note)
	}
	return out.String()
}
