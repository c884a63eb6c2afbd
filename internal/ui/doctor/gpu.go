package doctor

import (
	"fmt"

	"github.com/dustin/go-humanize"

	"github.com/surefoot-rl/surefoot/internal/compute/vulkan"
)

func (r *Report) examineGPUs() {
	var err error
	if r.GPUs, err = vulkan.GPUs(); err != nil {
		r.GPUs = []vulkan.GPU{}
		r.noGPUReason = withoutHome(err.Error())
	}
	if vulkan.UnderWSL() {
		r.note(vulkan.WSLAdvice)
	}
}

func describeGPU(gpu vulkan.GPU) string {
	text := fmt.Sprintf("%s: %s, %s, Vulkan %s", gpu.Name, gpu.Kind, humanize.Bytes(gpu.Memory), gpu.Version)
	if gpu.Driver != "" {
		text += ", driver " + gpu.Driver
	}
	if gpu.Half {
		text += ", reports float16"
	}
	if gpu.Lacks != "" {
		return text + "; it cannot be used without " + gpu.Lacks
	}
	if gpu.Kind == vulkan.Software {
		return text + "; device=auto never picks it"
	}
	if gpu.Translated {
		return text + "; it is a translation layer, so any GPU's own driver is preferred"
	}
	return text
}
