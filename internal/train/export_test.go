package train

import (
	"errors"
	"os"
	"testing"
	"time"

	"github.com/surefoot-rl/surefoot/internal/algo"
	"github.com/surefoot-rl/surefoot/internal/compute/vulkan"
)

// PassOff has the machine's cards count as real ones that take a share of the processor's time.
// With no share, there are none.
func PassOff(t *testing.T, share time.Duration) {
	t.Cleanup(func() { listCards, rehearse = vulkan.GPUs, algo.Setup.Benchmark })
	listCards = func() ([]vulkan.GPU, error) {
		cards, err := vulkan.GPUs()
		for i := range cards {
			cards[i].Kind = vulkan.Discrete
			if share == 0 {
				cards[i].Kind = vulkan.Software
			}
		}
		return cards, err
	}
	rehearse = func(s algo.Setup, load algo.Load) (algo.Benchmark, error) {
		load.Rows, load.Gradients = 8, 1
		r, err := s.Benchmark(load)
		r.Time = time.Second
		if onCard(s) {
			r.Time = share
		}
		return r, err
	}
}

func onCard(s algo.Setup) bool {
	_, is := s.Device.(*card)
	return is
}

// Miscompile follows PassOff, and has the card leave out the second half of a gradient.
func Miscompile() {
	sound := rehearse
	rehearse = func(s algo.Setup, load algo.Load) (algo.Benchmark, error) {
		r, err := sound(s, load)
		if onCard(s) {
			clear(r.Gradient[len(r.Gradient)/2:])
		}
		return r, err
	}
}

// SetLeastForCard lets auto consider the small shapes that a software driver has time for.
func SetLeastForCard(t *testing.T, operations float64) {
	usual := leastForCard
	t.Cleanup(func() { leastForCard = usual })
	leastForCard = operations
}

// NeedVulkan turns on the validation layer. Without that or a driver the test is skipped, or in CI fails.
func NeedVulkan(t *testing.T) {
	t.Setenv(vulkan.CheckVariable, "sync")
	t.Setenv("VK_LAYER_SYNCVAL_SHADER_ACCESSES_HEURISTIC", "1") // without which newer layers pass over shaders
	if _, err := vulkan.GPUs(); err != nil && (os.Getenv("CI") == "" || errors.Is(err, vulkan.ErrLeftOut)) {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
}

// ForbidDrivers fails the test if they are loaded.
func ForbidDrivers(t *testing.T) {
	t.Cleanup(func() { listCards = vulkan.GPUs })
	listCards = func() ([]vulkan.GPU, error) {
		t.Error("the drivers were loaded")
		return nil, errors.New("forbidden")
	}
}
