package doctor

import (
	"fmt"

	"github.com/dustin/go-humanize"

	"github.com/surefoot-rl/surefoot/internal/compute/vulkan"
)

func (r *Report) examineGPUs() {
	var err error
	if r.GPUs, err = vulkan.GPUs(); err != nil {
		r.GPUs, r.noGPU = []vulkan.GPU{}, withoutHome(err.Error())
	}
	if vulkan.UnderWSL() {
		r.note(vulkan.WSLAdvice)
	}
}

func describeGPU(c vulkan.GPU) string {
	text := fmt.Sprintf("%s: %s, %s, Vulkan %s", c.Name, c.Kind, humanize.Bytes(c.Memory), c.Version)
	if c.Half {
		text += ", with float16"
	}
	if c.Lacks != "" {
		return text + "; it cannot be used without " + c.Lacks
	} else if c.Kind == vulkan.Software {
		return text + "; device=auto never picks it"
	}
	return text
}
