package config

import "time"

// SelfPlayEntropy is ppo.entropy's default in self-play. It is high because a policy that stops exploring
// never meets the positions that it plays badly.
const SelfPlayEntropy = 0.1

// Defaults gives an algorithm's default settings, which are meant to suit a new task without tuning.
// None may depend on the machine, or a seed would give other weights elsewhere.
func Defaults(algo string) Config {
	c := Config{
		Algo: algo, Steps: 1_000_000, Seed: 1, Worlds: 16, Reseed: true, Seat: "either", ActionRepeat: 1,
		Device: "auto", ActOnGPU: "auto", Precision: "float32",
		Gamma: Auto, Explore: "auto", Hindsight: "auto",
		LearningRate: 1e-3, Schedule: "linear", Optimizer: "adam", MaxGradNorm: 0.5,
		Critic:    Critic{State: true, Team: "auto"},
		Net:       Net{Hidden: []int{64, 64}, Activation: "tanh", SetHeads: 4, Encoder: "auto"},
		Image:     Image{Size: []int{}, Stack: 1},
		Normalize: Normalize{Observations: true, Rewards: true},
		Noise:     Noise{Initial: 0.6, Min: 0.01, Max: 2},
		PPO: PPO{
			Batch: 2048, Minibatch: 256, Epochs: 8, Lambda: 0.9, RecomputeEvery: 2, Clip: 0.2, KLTarget: 0.04,
			Entropy: 0.003, ValueWeight: 0.5, NormalizeAdvantages: true, Window: 16, WarmUp: 10,
		},
		DQN: DQN{
			Batch: 128, Buffer: 200_000, BurnIn: 1000, LearnEvery: 16, SyncEvery: 16, Tau: Auto, NStep: 3,
			Loss: "squared", Double: true, Duelling: true, EpsilonStart: 1, EpsilonEnd: 0.02, EpsilonShare: 0.1,
		},
		PQN: PQN{
			Batch: 1024, Minibatch: 128, Epochs: 4, Lambda: 0.8, Window: 16,
			EpsilonStart: 1, EpsilonEnd: 0.05, EpsilonShare: 0.2,
		},
		SAC:        SAC{Batch: 128, Buffer: 1_000_000, BurnIn: 1000, LearnEvery: 1, Tau: 0.02, NStep: 3, Entropy: -1},
		Imitate:    Imitate{HeldOut: 0.1},
		SelfPlay:   SelfPlay{Pool: 16, Priority: 2, Latest: 0.3, Random: 0.2},
		Eval:       Eval{Keep: "best", Episodes: 20},
		Guard:      Guard{OnFault: "contain", StartTimeout: 10 * time.Minute, StallSteps: 1000},
		Checkpoint: Checkpoint{Every: 30 * time.Second, Keep: 2},
		Python:     Python{API: "auto", Normalizers: "off", SetLimit: 64, Done: "terminated", Missing: "waiting"},
		Ray:        Ray{CPUs: 1, Lag: 2000, Patience: time.Minute},
		Godot:      Godot{Headless: true, Port: 11008, Done: "terminated", Reset: "each", Errors: "fault"},
		Unity: Unity{
			TimeScale: 20, Width: 84, Height: 84, QualityLevel: 5, TargetFrameRate: -1, CaptureFrameRate: 60,
			Areas: 1, Port: 5004,
		},
	}
	c.Algorithm().adjust(&c)
	return c
}

func ppoDefaults(c *Config) {
	c.LearningRate = 2e-3
	c.Noise.Initial = 0.5
}

// a2cDefaults make PPO take one plain gradient step on each small batch.
func a2cDefaults(c *Config) {
	c.Optimizer = "rmsprop"
	c.PPO = PPO{
		Batch: 128, Minibatch: 1e9, Epochs: 1, Lambda: 1, Entropy: 0.003, ValueWeight: 0.5, Window: 16, WarmUp: 200,
	}
}

func offPolicyDefaults(c *Config) {
	c.Steps = 500_000
	c.LearningRate = 2e-3
	c.MaxGradNorm = 10
	c.Net.Hidden = []int{128, 128}
	c.Net.Activation = "relu"
}

// pqnDefaults give it what it has in place of a replay buffer and a target network: many worlds, and layer norm.
func pqnDefaults(c *Config) {
	c.Worlds = 32
	c.MaxGradNorm = 10
	c.Net.Hidden = []int{128, 128}
	c.Net.Activation = "relu"
	c.Net.LayerNorm = true
}

func sacDefaults(c *Config) {
	offPolicyDefaults(c)
	c.Steps = 200_000
	c.Worlds = 1
	c.Noise.Initial = 0.85 // once tanh has squashed it, that is nearly uniform
}
