// Package gpu prepares tests that need a Vulkan driver.
package gpu

import (
	"errors"
	"os"
	"testing"

	"github.com/surefoot-rl/surefoot/internal/compute/vulkan"
)

// Require turns on the validation layer. Without that or a driver the test is skipped, or in CI fails.
func Require(t *testing.T) {
	t.Helper()
	t.Setenv(vulkan.CheckVariable, "sync")
	t.Setenv("VK_LAYER_SYNCVAL_SHADER_ACCESSES_HEURISTIC", "1") // without which newer layers pass over shaders
	if _, err := vulkan.GPUs(); err != nil && (os.Getenv("CI") == "" || errors.Is(err, vulkan.ErrLeftOut)) {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
}
