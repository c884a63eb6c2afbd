package vulkan

import (
	"testing"

	"github.com/surefoot-rl/surefoot/internal/compute/vulkan/vk"
)

func TestTheBestGPUIsTheLargestOfTheFastestKind(t *testing.T) {
	gpus := []GPU{
		{Number: 0, Kind: Software, Memory: 9},
		{Number: 1, Kind: Discrete, Memory: 32, Translated: true},
		{Number: 2, Kind: Integrated, Memory: 8},
		{Number: 3, Kind: Discrete, Memory: 2},
		{Number: 4, Kind: Discrete, Memory: 6},
		{Number: 5, Kind: Discrete, Memory: 7, Lacks: "something"},
		{Number: 6, Kind: Discrete, Memory: 16, Translated: true},
	}
	for n, want := range []int{0, 1, 2, 3, 4, 4, 4} {
		if got := Best(gpus[:n+1]).Number; got != want {
			t.Errorf("of the first %d, it is %d", n+1, got)
		}
	}
}

func TestATranslationLayerIsKnownByItsDriverBeforeItsName(t *testing.T) {
	const unknown, amd, dozen = 0, 1, 23
	const own, layered = "AMD Radeon RX 7800 XT", "Microsoft Direct3D12 (AMD Radeon RX 7800 XT)"
	for _, c := range []struct {
		name   string
		driver uint32
		want   bool
	}{
		{own, amd, false}, {own, dozen, true}, {own, unknown, false},
		{layered, amd, false}, {layered, dozen, true}, {layered, unknown, true},
	} {
		if got := describe(0, &vk.PhysicalDevice{Name: c.name, Driver: vk.Driver{ID: c.driver}}); got.Translated != c.want {
			t.Errorf("with driver %d: %+v", c.driver, got)
		}
	}
}

func TestADriverSaysWhichItIs(t *testing.T) {
	open(t, "sync")
	instance, devices, err := connect(vk.Version13)
	must(t, err)
	defer instance.Destroy()
	if driver := devices[0].Driver; driver.ID == 0 || driver.ID > 100 || driver.Name == "" {
		t.Errorf("it is %+v", driver)
	}
	must(t, instance.ValidationError())
}
