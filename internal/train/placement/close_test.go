package placement

import (
	"testing"

	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
	"github.com/surefoot-rl/surefoot/internal/compute/vulkan/vk"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/lib/threadpool"
	testgpu "github.com/surefoot-rl/surefoot/internal/testutil/gpu"
)

// Otherwise a run that the watchdog has stopped would never exit.
func TestClosingDoesNotWaitForActingThatIsStuck(t *testing.T) {
	testgpu.Require(t)
	c := config.Defaults("ppo")
	c.Device = "vulkan"
	d := New(&c, kernel.Available()[0], threadpool.New(1, 0), &finding.Log{})
	g, err := d.openRequested()
	if err != nil {
		t.Fatal(err)
	}
	acting := d.Acting(Choice{Acting: actsOnGPU})
	stuck, freed, sound := make(chan bool), make(chan bool), make(chan bool)
	vk.Sabotage.Store(new(func(call string) vk.Result {
		if call == "vkQueueSubmit" {
			vk.Sabotage.Store(nil)
			close(stuck)
			<-freed
		}
		return vk.Success
	}))
	go func() { sound <- acting.Do(func() { compute.Contents(acting.Floats(1)) }) }()
	<-stuck
	d.Close()
	close(freed)
	if !<-sound || g.primary.Err() != nil {
		t.Errorf("a device was closed while the GPU was in use: %v", g.primary.Err())
	}
	g.closeDevices()
	if g.primary.Err() == nil || acting.Do(func() {}) {
		t.Error("a device was left open once the GPU was at rest")
	}
}
