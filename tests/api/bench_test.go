package api_test

import (
	"fmt"
	"maps"
	"testing"
	"time"

	"github.com/surefoot-rl/surefoot"
)

// These are the shapes of go run ./bench, for profiling. The metrics in the docs come from there.

func BenchmarkPPOSmall(b *testing.B) { profilePPO(b, "cartpole", surefoot.Settings{"steps": 1 << 21}) }

func BenchmarkPPOGym(b *testing.B) {
	profilePPO(b, "gym:CartPole-v1", surefoot.Settings{"steps": 1 << 19})
}

func BenchmarkPPOWide(b *testing.B) {
	profilePPO(b, "cartpole", surefoot.Settings{"steps": 1 << 17, "net.hidden": "256,256"})
}

func BenchmarkDQN(b *testing.B) {
	profile(b, "cartpole", surefoot.Settings{
		"algo": "dqn", "steps": 20_000, "worlds": 1, "net.hidden": "256,256", "learning_rate": 1e-4,
		"dqn.batch": 128, "dqn.learn_every": 4, "dqn.burn_in": 128,
		"dqn.n_step": 1, "dqn.double": false, "dqn.duelling": false,
	})
}

func BenchmarkSAC(b *testing.B) {
	profile(b, "pendulum", surefoot.Settings{
		"algo": "sac", "steps": 1000, "sac.burn_in": 0, "sac.batch": 256, "net.hidden": "256,256",
	})
}

func profilePPO(b *testing.B, environment string, settings surefoot.Settings) {
	maps.Copy(settings, surefoot.Settings{
		"worlds": 64, "ppo.batch": 8192, "ppo.minibatch": 2048, "ppo.epochs": 4, "learning_rate": 3e-4,
	})
	profile(b, environment, settings)
}

func profile(b *testing.B, environment string, settings surefoot.Settings) {
	for b.Loop() {
		c, err := surefoot.NewConfig(environment, settings)
		if err != nil {
			b.Fatal(err)
		}
		result, err := surefoot.Train(b.Context(), c, newRun(b))
		if err != nil {
			b.Fatal(err)
		}
		b.ReportMetric(result.StepsPerSecond, "steps/s")
	}
}

// BenchmarkOverlap trains with and without overlap, in a world that sleeps as one that waits for a simulator does.
func BenchmarkOverlap(b *testing.B) {
	world := withTripwire("cartpole", "sleepy cartpole", func() { time.Sleep(time.Millisecond) })
	for _, overlap := range []bool{false, true} {
		b.Run(fmt.Sprint(overlap), func(b *testing.B) {
			settings := surefoot.Settings{
				"overlap": overlap, "steps": 5120, "worlds": 1, "threads": 1,
				"ppo.batch": 256, "ppo.epochs": 16, "net.hidden": "512,512", "eval.keep": "last",
			}
			for b.Loop() {
				c, _ := surefoot.NewConfig(world, settings)
				r, err := surefoot.Train(b.Context(), c, newRun(b))
				if err != nil {
					b.Fatal(err)
				}
				b.ReportMetric(r.StepsPerSecond, "steps/s")
			}
		})
	}
}
