package main

import (
	"flag"
	"fmt"
	"slices"
	"strings"

	"github.com/surefoot-rl/surefoot/internal/compute/vulkan"
)

func (b *bench) gpu(args []string) error {
	flags := flag.NewFlagSet("gpu [update] [training] [returns]", flag.ContinueOnError)
	number := flags.Int("card", -1, "the GPU's number, as doctor gives it (default: the best)")
	peer := flags.String("torch", "cuda", "PyTorch's name for the same device, or none to leave PyTorch out")
	precision := flags.String("precision", "float32", "Surefoot's, which may be float16; PyTorch stays in float32")
	shrink := flags.Int("shrink", 1, "divide the rows and the gradients by this, to try it on a software driver")
	seeds := flags.Int("seeds", 5, "how many to compare the returns of")
	if err := flags.Parse(args); err != nil {
		return err
	}
	gpus, err := vulkan.GPUs()
	if err != nil {
		return err
	} else if *number >= len(gpus) || *shrink < 1 {
		return fmt.Errorf("-card must be under %d, and -shrink at least 1", len(gpus))
	}
	gpu := vulkan.Best(gpus)
	if *number >= 0 {
		gpu = gpus[*number]
	}
	half := *precision == "float16"
	if half && !gpu.Half {
		return fmt.Errorf("%s has no cooperative matrices", gpu.Name)
	}
	fmt.Printf("%s: %s, Vulkan %s, in %s.\n", gpu.Name, gpu.Kind, gpu.Version, *precision)
	device := fmt.Sprint("vulkan:", gpu.Number)
	b.only = flags.Args()
	return b.measure([]extra{
		{"update", func() error { return b.gpuUpdates(gpu, half, *peer, *shrink) }},
		{"training", func() error { return b.gpuTraining(device, *precision, *shrink) }},
		{"returns", func() error { return b.gpuReturns(device, *seeds) }},
	})
}

// These are small enough for a software driver.
var gpuTasks = []task{
	{
		environment: "cartpole",
		settings:    []string{"steps=4e4", "net.hidden=[32,32]", "ppo.epochs=4", "learning_rate=5e-3"},
	},
	{
		environment: "pendulum",
		settings:    []string{"steps=2e5", "net.hidden=[32,32]", "ppo.epochs=4", "learning_rate=1e-2"},
	},
	{
		environment: "bao",
		opponent:    "random",
		settings: []string{
			"algo=dqn", "opponent=random", "steps=2e5", "net.hidden=[32]", "dqn.batch=128", "dqn.sync_every=2000",
			"learning_rate=3e-3",
		},
	},
}

func (b *bench) gpuReturns(device string, seeds int) error {
	printHeader("lllrl", "Task", "Device", "Score, seeds 1 and up", "Median", "Findings")
	for _, t := range gpuTasks {
		for _, device := range []string{"cpu", device} {
			var scores []float64
			var shown, findings []string
			for seed := 1; seed <= seeds; seed++ {
				settings := append(slices.Clone(t.settings), "device="+device, fmt.Sprint("seed=", seed))
				r, _, err := b.train(t.environment, settings...)
				if err != nil {
					return err
				}
				score, err := b.score(t, r.Run)
				if err != nil {
					return err
				}
				scores = append(scores, score)
				shown = append(shown, fmt.Sprintf("%.4g", score))
				findings = append(findings, codes(r)...)
			}
			fmt.Printf("| `%v` | %s | %s | %.4g | %s |\n",
				t, device, strings.Join(shown, ", "), median(scores), listed(findings))
		}
	}
	return nil
}
