package main

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/algo"
	"github.com/surefoot-rl/surefoot/internal/algo/ppo"
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/cpu"
	"github.com/surefoot-rl/surefoot/internal/compute/failover"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
	"github.com/surefoot-rl/surefoot/internal/compute/vulkan"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
	"github.com/surefoot-rl/surefoot/internal/lib/threadpool"
)

// gpu_peer.py has the same.
const gpuInputs, gpuActions, gpuMinibatches = 128, 8, 4

var gpuScreen = env.Field{Name: "screen", Kind: env.KindImage, Shape: []int{4, 84, 84}, ChannelsFirst: true}

// gpuShape is a network of so many like layers, the rows in its minibatch, and the epochs to time.
// One of no layers is the Nature network, on gpuScreen.
type gpuShape struct{ width, depth, rows, epochs int }

func (s gpuShape) isNature() bool { return s.depth == 0 }

func gpuShapes(shrink int) []gpuShape {
	shapes := []gpuShape{{128, 2, 4096, 200}, {256, 3, 4096, 50}, {512, 3, 16384, 5}, {0, 0, 256, 20}}
	for i, s := range shapes {
		shapes[i].rows = max(2, s.rows/shrink)
		shapes[i].epochs = max(1, s.epochs/shrink)
	}
	return shapes
}

func (s gpuShape) String() string {
	if s.isNature() {
		return fmt.Sprintf("Nature | %d", s.rows)
	}
	return fmt.Sprintf("%d of %d | %d", s.depth, s.width, s.rows)
}

func (s gpuShape) settings(more surefoot.Settings) surefoot.Settings {
	all := surefoot.Settings{
		"net.hidden":    slices.Repeat([]int{s.width}, s.depth),
		"ppo.batch":     gpuMinibatches * s.rows,
		"ppo.minibatch": s.rows,
		"learning_rate": 1e-5,
		"schedule":      "constant",
	}
	if s.isNature() {
		all["net.encoder"] = "nature"
	}
	maps.Copy(all, more)
	return all
}

// noisy costs next to nothing: it shows noise, and its first value says whether high keys pay or low ones.
type noisy struct {
	rand.PCG
	screen bool // in place of numbers
	first  float32
	age    int
}

func (n *noisy) Spaces() ([]env.Field, []env.Head) {
	field := env.Floats("noise", gpuInputs)
	if n.screen {
		field = gpuScreen
	}
	return []env.Field{field}, []env.Head{env.Discrete("key", gpuActions)}
}

func (n *noisy) Reset(seed uint64) error {
	n.Seed(seed, 0)
	n.age = 0
	return nil
}

func (n *noisy) Observe(obs []float32, _ []bool) {
	if n.screen {
		n.paint(gpuScreen.Pixels(obs))
		return
	}
	for i := range obs {
		obs[i] = float32(int32(n.Uint64())) / (1 << 31)
	}
	n.first = obs[0]
}

func (n *noisy) paint(pixels []byte) {
	for i := 0; i < len(pixels); i += 8 {
		binary.LittleEndian.PutUint64(pixels[i:], n.Uint64())
	}
	n.first = float32(pixels[0])/128 - 1
}

func (n *noisy) Step(action []float32) (float64, env.Ending, error) {
	reward := float64(n.first * (action[0] - gpuActions/2))
	n.age++
	if n.age == 100 {
		return reward, env.Truncated, nil
	}
	return reward, env.Running, nil
}

func (b *bench) gpuUpdates(physical vulkan.GPU, half bool, peerDevice string, shrink int) error {
	kernels, err := kernel.Choose()
	if err != nil {
		return err
	}
	threads := threadpool.New(runtime.GOMAXPROCS(0), threadpool.SpinTime)
	defer threads.Close()
	gpu, err := vulkan.Open(physical, vulkan.Options{Half: map[bool]vulkan.Half{true: vulkan.HalfIfRight}[half]})
	if err != nil {
		return err
	}
	processor := cpu.New(kernels, threads)
	device := failover.New(gpu, processor)
	defer func() { _ = device.Close() }()

	fmt.Printf("\nMilliseconds for one step of PPO on a minibatch. Medians of %d.\n", b.repeats)
	printHeader("lrrrrrrr", "Layers", "Rows", "CPU", "Vulkan", "PyTorch eager", "Ratio", "CUDA graph", "Ratio")
	for _, s := range gpuShapes(shrink) {
		ours, err := b.timeGradient(device, s)
		few := s
		few.epochs = max(1, s.epochs/5)
		onCPU, cpuErr := b.timeGradient(processor, few)
		peer, peerErr := b.timePeer(peerDevice, s)
		if err := errors.Join(err, device.Failure(), cpuErr, peerErr); err != nil {
			return err
		}
		beside := func(seconds float64) string {
			if seconds == 0 {
				return "- | -"
			}
			return fmt.Sprintf("%.3f | %.2f", 1e3*seconds, seconds/ours)
		}
		fmt.Printf("| %v | %.3f | %.3f | %s | %s |\n", s, 1e3*onCPU, 1e3*ours, beside(peer.Eager), beside(peer.Graph))
	}
	return nil
}

// timeGradient gives the seconds that each further gradient adds to a real learner's update. That leaves
// out what is done once for a batch, as the peer does.
func (b *bench) timeGradient(device compute.Device, s gpuShape) (float64, error) {
	c := config.Defaults("ppo")
	if err := c.Apply(s.settings(nil)).Err(); err != nil {
		return 0, err
	}
	world, log := &noisy{screen: s.isNature()}, &finding.Log{}
	learner, err := ppo.New(algo.Setup{
		Config:   &c,
		Schedule: new(algo.NewSchedule(c.Steps)),
		Group:    env.OneAgent(world).Spec().Groups[0],
		Device:   device,
		Log:      log,
	})
	if err != nil {
		return 0, err
	}
	batch := world.segment(c.PPO.Batch)
	update := func(epochs int) float64 {
		c.PPO.Epochs = epochs
		began := time.Now()
		err = errors.Join(err, learner.Learn([]*trajectory.Segment{batch}, algo.Progress{Fullness: 1}))
		return time.Since(began).Seconds()
	}
	update(1) // which compiles the shaders
	var seconds []float64
	for range b.repeats {
		seconds = append(seconds, (update(1+s.epochs)-update(1))/float64(s.epochs*gpuMinibatches))
	}
	if found := log.List(); len(found) > 0 {
		return 0, &found[0]
	}
	return median(seconds), err
}

// segment is one life of a policy that takes each action equally often.
func (n *noisy) segment(steps int) *trajectory.Segment {
	even := float32(-math.Log(gpuActions))
	s := &trajectory.Segment{Ending: env.Terminated}
	for i := range steps {
		if size := 4 * gpuScreen.Size(); n.screen {
			s.Image = append(s.Image, make([]byte, size)...)
			n.paint(s.Image[i*size:])
		} else {
			s.Obs = append(s.Obs, make([]float32, gpuInputs)...)
			n.Observe(s.Obs[i*gpuInputs:], nil)
		}
		s.Action = append(s.Action, float32(i%gpuActions))
		s.Mask = append(s.Mask, 1<<gpuActions-1)
		s.LogProb = append(s.LogProb, even)
		reward, _, _ := n.Step(s.Action[i:])
		s.Reward = append(s.Reward, float32(reward))
	}
	return s
}

// peerTimes is the seconds in a gradient, or 0 for what was not timed.
type peerTimes struct{ Eager, Graph float64 }

func (b *bench) timePeer(device string, s gpuShape) (times peerTimes, err error) {
	if device == "none" {
		return times, nil
	}
	if err := b.findPython(); err != nil {
		return times, err
	}
	_, err = execute(&times, b.python, filepath.Join("bench", "gpu_peer.py"), device,
		fmt.Sprint(s.width), fmt.Sprint(s.depth), fmt.Sprint(s.rows), fmt.Sprint(s.epochs), fmt.Sprint(b.repeats))
	return times, err
}

// gpuTraining times whole runs, with their acting, checks and checkpoints.
func (b *bench) gpuTraining(device, precision string, shrink int) error {
	worlds := map[bool]string{false: "noisy", true: "noisy-screen"}
	for screen, name := range worlds {
		newWorld := func(env.Options) (env.Env, error) { return env.OneAgent(&noisy{screen: screen}), nil }
		surefoot.Register(env.Definition{Name: name, New: newWorld})
	}
	fmt.Printf("\nSteps a second in whole runs, at 4 epochs and on %d cores.\n", runtime.GOMAXPROCS(0))
	printHeader("lrrrrrl", "Layers", "Rows", "CPU", "Vulkan", "Gain", "`auto`", "Which chose")
	for _, s := range gpuShapes(shrink) {
		rates, chosen := map[string]float64{}, "the CPU"
		for _, device := range []string{"cpu", device, "auto"} {
			updates := max(2, 8/shrink+s.epochs/2) // enough that compiling the shaders is a small part
			r, err := b.trainHere(worlds[s.isNature()], s.settings(surefoot.Settings{
				"device":     device,
				"precision":  precision,
				"steps":      updates * gpuMinibatches * s.rows,
				"worlds":     min(256, s.rows),
				"ppo.epochs": 4,
			}))
			if err != nil {
				return err
			}
			rates[device] = r.StepsPerSecond
			if device == "auto" && r.GPU != "" {
				chosen = r.GPU
			}
		}
		fmt.Printf("| %v | %.0f | %.0f | %.2f | %.0f | %s |\n",
			s, rates["cpu"], rates[device], rates[device]/rates["cpu"], rates["auto"], chosen)
	}
	return nil
}
