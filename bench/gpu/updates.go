package gpu

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/bench/figures"
	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/algo"
	"github.com/surefoot-rl/surefoot/internal/algo/ppo"
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/failover"
	"github.com/surefoot-rl/surefoot/internal/compute/vulkan"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
)

//go:embed torch_peer.py
var torchPeer []byte

// timingSeconds is about how long each side spends on three timings of one shape.
const timingSeconds = 0.45

// timeUpdates reports the seconds in a gradient, on the card in each precision and then on the CPU.
func (j job) timeUpdates(report reporter) error {
	processor, err := newProcessor()
	if err == nil && j.Card != nil {
		err = j.timeOnCard("float32", vulkan.NoHalf, processor, report)
	}
	if err == nil && j.Card != nil && j.Card.Half {
		err = j.timeOnCard("float16", vulkan.HalfIfRight, processor, report)
	}
	if err != nil {
		return err
	}
	return timeGradient(processor, j.Shape, func(seconds float64) { report(reading{Name: "cpu", Value: seconds}) })
}

// timeOnCard keeps the CPU ready to take over, as a run does.
func (j job) timeOnCard(name string, half vulkan.Half, processor compute.Device, report reporter) error {
	gpu, err := vulkan.Open(*j.Card, vulkan.Options{Half: half})
	if err != nil {
		return err
	}
	device := failover.New(gpu, processor)
	if why := gpu.WhyNotHalf(); why != nil {
		report(reading{Name: name, Text: why.Error()})
		return device.Close()
	}
	err = timeGradient(device, j.Shape, func(seconds float64) {
		if device.Failure() == nil {
			report(reading{Name: name, Value: seconds})
		}
	})
	return cmp.Or(device.Failure(), err, device.Close())
}

// timeGradient finds the seconds that each further gradient adds to a real learner's update. That leaves out
// what is done once for a batch, as the peer does. It gives the median after each of three timings.
func timeGradient(device compute.Device, s shape, give func(seconds float64)) error {
	c := config.Defaults("ppo")
	if err := c.Apply(merged(s.settings(), surefoot.Settings{"ppo.recompute_every": 0})).Err(); err != nil {
		return err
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
		return err
	}
	batch := []*trajectory.Segment{world.segment(c.PPO.Batch)}
	update := func(epochs int) float64 {
		c.PPO.Epochs = epochs
		began := time.Now()
		err = errors.Join(err, learner.Learn(batch, algo.Progress{Fullness: 1}))
		return time.Since(began).Seconds()
	}
	update(1) // which compiles the shaders
	var seconds []float64
	for epochs := 1; len(seconds) < 3; {
		bare := update(1)
		added := update(1+epochs) - bare
		if found := log.List(); len(found) > 0 {
			return &found[0]
		} else if err != nil {
			return err
		}
		if wanted := timingSeconds / 3; added < wanted/2 { // too short to tell from the noise
			epochs = int(float64(epochs) * wanted / max(added, wanted/8))
			continue
		}
		seconds = append(seconds, added/float64(epochs*minibatches))
		give(figures.Median(seconds))
	}
	return nil
}

// peerName is the shape as torch_peer.py takes it.
func (s shape) peerName() string { return fmt.Sprintf("%d,%d,%d", s.Width, s.Depth, s.Rows) }

// timePeer gives what torch_peer.py reports. The text of "peer" says where it ran, or why it did not.
func (b *bench) timePeer(deadline time.Time) readings {
	leftOut := func(why string) readings { return readings{"peer": {Text: why}} }
	switch {
	case b.torch == "none":
		return leftOut("PyTorch is left out, as was asked")
	case !b.python.torch:
		return leftOut("No Python with PyTorch was found, so that is left out; -python names one")
	}
	script := filepath.Join(b.scratch, "torch_peer.py")
	args := []string{script, b.torch, fmt.Sprint(timingSeconds)}
	for _, s := range shapes {
		args = append(args, s.shrunk(b.shrink).peerName())
	}
	got, err := readings{}, os.WriteFile(script, torchPeer, 0o666)
	if err == nil {
		got, err = read(exec.Command(b.python.path, args...), deadline)
	}
	if err != nil {
		b.note("PyTorch %v", err)
	}
	if len(got) == 0 {
		return leftOut("PyTorch did not start in time")
	}
	return got
}

func (b *bench) updates(s *schedule) {
	peer := b.timePeer(after(s.end, 0.65))
	peerOnGPU := peer["peer"].Value > 0
	b.beginTable("One step of PPO", "Milliseconds for a minibatch, as the median of up to three timings. "+
		peer["peer"].Text+".", "Network", "CPU", b.label(), "PyTorch eager", "CUDA graph",
		b.label()+", float16", "PyTorch eager, float16", "CUDA graph, float16")
	defer b.printProblems()
	s.jobs = len(shapes)
	for i, shape := range shapes {
		shape = shape.shrunk(b.shrink)
		ours := b.do(fmt.Sprint("Timing ", shape), job{Kind: "update", Shape: shape}, s.next())
		theirs := func(way string) reading { return peer[shape.peerName()+" "+way] }
		eager, graph := theirs("eager float32"), theirs("graph float32")
		halfEager, halfGraph := theirs("eager float16"), theirs("graph float16")
		hasCard, peerRan := b.card != nil, len(peer) > 1 || peerOnGPU
		b.printRow(shape.String(), b.showTime(ours["cpu"], true),
			b.showTime(ours["float32"], hasCard), b.showTime(eager, peerRan), b.showTime(graph, peerOnGPU),
			b.showTime(ours["float16"], hasCard && b.card.Half),
			b.showTime(halfEager, peerRan), b.showTime(halfGraph, peerOnGPU))

		if single := ours["float32"].Value; i < 2 {
			b.held(shape.String()+", against PyTorch eager", "%.2f times", ratio(eager.Value, single), 3, peerOnGPU)
			b.held(shape.String()+", against its CUDA graph", "%.2f times", ratio(graph.Value, single), 1, peerOnGPU)
			continue
		}
		share := 100 * ratio(shortest(halfEager.Value, halfGraph.Value), ours["float16"].Value)
		b.held(shape.String()+", in float16, against PyTorch's faster way", "%.0f%%", share, 70, peerOnGPU)
	}
}

// shortest is of the times that were measured.
func shortest(times ...float64) float64 {
	times = slices.DeleteFunc(times, func(t float64) bool { return t == 0 })
	if len(times) == 0 {
		return 0
	}
	return slices.Min(times)
}

func (b *bench) showTime(r reading, tried bool) string {
	switch {
	case r.Value > 0:
		return fmt.Sprintf("%.3f", 1e3*r.Value)
	case r.Text != "":
		b.note("%s: %s", r.Name, r.Text)
		return "failed"
	case tried:
		return outOfTime
	}
	return absent
}
