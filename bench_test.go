package surefoot_test

import (
	"path/filepath"
	"testing"

	"github.com/surefoot-rl/surefoot"
)

// BenchmarkPPOSmall is for profiling. The figures in the docs come from go run ./bench.
func BenchmarkPPOSmall(b *testing.B) {
	profile(b, "cartpole", surefoot.Settings{
		"steps": 1 << 21, "worlds": 64, "ppo.batch": 8192, "ppo.minibatch": 2048, "ppo.epochs": 4, "learning_rate": 3e-4,
	})
}

func profile(b *testing.B, environment string, settings surefoot.Settings) {
	for b.Loop() {
		c, err := surefoot.NewConfig(environment, settings)
		if err != nil {
			b.Fatal(err)
		}
		result, err := surefoot.Train(b.Context(), c, surefoot.Options{Out: filepath.Join(b.TempDir(), "run")})
		if err != nil {
			b.Fatal(err)
		}
		b.ReportMetric(result.StepsPerSecond, "steps/s")
	}
}

// BenchmarkSAC is the sac shape, for profiling.
func BenchmarkSAC(b *testing.B) {
	profile(b, "pendulum", surefoot.Settings{"algo": "sac", "steps": 3000, "sac.burn_in": 0, "net.hidden": "256,256"})
}
