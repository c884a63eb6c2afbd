package vulkan

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/surefoot-rl/surefoot/internal/compute/vulkan/vk"
)

// Kind is what a GPU is.
type Kind string

// The kinds. Software is a driver that draws with the CPU.
const (
	Discrete   Kind = "discrete"
	Integrated Kind = "integrated"
	Virtual    Kind = "virtual"
	Software   Kind = "software"
)

// GPU is a device that a driver offers.
type GPU struct {
	// Number is its place in the drivers' list.
	Number int    `json:"number"`
	Name   string `json:"name"`
	Kind   Kind   `json:"kind"`
	Memory uint64 `json:"memory"`
	// Version is that of Vulkan.
	Version string `json:"vulkan"`
	// Driver is its name and version, if it gives them.
	Driver string `json:"driver,omitempty"`
	// Translated means that the driver is a layer over another, such as Direct3D's.
	Translated bool `json:"translated,omitempty"`
	// Half means that it reports cooperative matrices for a product in float16.
	Half bool `json:"float16"`
	// Lacks is what the shaders need and it does not have, if anything.
	Lacks string `json:"lacks,omitempty"`
}

// What the shaders need beyond what Vulkan 1.0 guarantees.
const (
	neededBuffers      = 15
	neededThreads      = 256
	neededSharedMemory = 17 << 10
	halfSharedMemory   = 25 << 10
)

func describe(number int, p *vk.PhysicalDevice) GPU {
	c := GPU{
		Number:     number,
		Name:       p.Name,
		Memory:     p.Memory(),
		Driver:     strings.TrimSpace(p.Driver.Name + " " + p.Driver.Info),
		Translated: translates(p),
		Version:    fmt.Sprintf("%d.%d", p.APIVersion>>22&0x7f, p.APIVersion>>12&0x3ff),
		Kind:       cmp.Or(map[uint32]Kind{1: Integrated, 2: Discrete, 4: Software}[p.Type], Virtual),
	}
	switch {
	case p.Family < 0:
		c.Lacks = "a queue that computes"
	case p.MaxPerStageDescriptorStorageBuffers < neededBuffers:
		c.Lacks = fmt.Sprint(neededBuffers, " storage buffers in a shader")
	case p.MaxComputeWorkGroupInvocations < neededThreads:
		c.Lacks = fmt.Sprint(neededThreads, " threads in a workgroup")
	case p.MaxComputeSharedMemorySize < neededSharedMemory:
		c.Lacks = fmt.Sprint(neededSharedMemory>>10, " KiB of shared memory")
	}
	return c
}

// translates reports whether a driver passes its work on to another graphics API, or to a virtual machine's host.
func translates(p *vk.PhysicalDevice) bool {
	const moltenVK, juice, venus, dozen, kosmicKrisp, gfxstream = 14, 16, 22, 23, 28, 29 // VkDriverIds
	if p.Driver.ID == 0 {
		return strings.HasPrefix(p.Name, "Microsoft Direct3D12")
	}
	return slices.Contains([]uint32{moltenVK, juice, venus, dozen, kosmicKrisp, gfxstream}, p.Driver.ID)
}

// ErrLeftOut is why a build without Vulkan has no GPUs.
var ErrLeftOut = vk.ErrLeftOut

// CheckVariable names the environment variable that turns on Khronos's validation layer. Its
// first message then fails the device.
const CheckVariable = "SUREFOOT_VULKAN_CHECK"

// connect loads the drivers. There is at least one device unless it fails.
func connect(version uint32) (*vk.Instance, []*vk.PhysicalDevice, error) {
	check := os.Getenv(CheckVariable)
	validations := map[string]vk.Validation{"": vk.NoValidation, "sync": vk.Synchronization, "bounds": vk.Bounds}
	validation, known := validations[check]
	if !known {
		return nil, nil, fmt.Errorf("%s is %q, but it may be sync or bounds", CheckVariable, check)
	}
	instance, err := vk.NewInstance(validation, version)
	switch {
	case errors.Is(err, ErrLeftOut):
		return nil, nil, err
	case errors.Is(err, vk.LayerNotPresent):
		return nil, nil, fmt.Errorf("%s is set, but Vulkan's validation layer is not installed", CheckVariable)
	case err != nil:
		return nil, nil, fmt.Errorf("there is no working Vulkan driver (%w)", err)
	}
	devices, err := instance.Devices()
	if len(devices) == 0 {
		instance.Destroy()
		return nil, nil, fmt.Errorf("no Vulkan driver found a GPU (%w)", cmp.Or(err, errors.New("the list is empty")))
	}
	return instance, devices, nil
}

// GPUs loads the drivers, and lists at least one GPU unless it fails.
func GPUs() (gpus []GPU, err error) {
	instance, devices, err := connect(vk.Version13)
	if err != nil {
		return nil, err
	}
	defer instance.Destroy()
	for i, p := range devices {
		gpus = append(gpus, describe(i, p))
		gpus[i].Half = bestMatrices(instance, p) != vk.Matrices{}
	}
	return gpus, nil
}

// Best is the GPU that is likely to be fastest. It lacks something only if they all do.
// Any GPU under its own driver comes before one under a translation layer, which may claim more memory than there is.
func Best(gpus []GPU) GPU {
	rank := func(c GPU) []uint64 {
		kind := slices.Index([]Kind{Software, Virtual, Integrated, Discrete}, c.Kind)
		usable, hardware, native := bit(c.Lacks == ""), bit(c.Kind != Software), bit(!c.Translated)
		return []uint64{uint64(usable), uint64(hardware), uint64(native), uint64(kind), c.Memory}
	}
	return slices.MaxFunc(gpus, func(a, b GPU) int { return slices.Compare(rank(a), rank(b)) })
}

// WSLAdvice is for a user who is [UnderWSL].
const WSLAdvice = "WSL does not have the GPU's own Vulkan driver. To learn on the GPU, run Surefoot's Windows binary."

// UnderWSL reports whether this is Linux within Windows.
func UnderWSL() bool { return runtime.GOOS == "linux" && os.Getenv("WSL_DISTRO_NAME") != "" }
