package placement

import (
	"errors"
	"math"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/cpu"
	"github.com/surefoot-rl/surefoot/internal/compute/failover"
	"github.com/surefoot-rl/surefoot/internal/compute/vulkan"
	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
	"github.com/surefoot-rl/surefoot/internal/model"
)

// A group that learns on a GPU may act there too. That is decided after its first batch, which it collects on the CPU,
// since only play shows how many of its agents decide in a tick. So the choice never falls within a batch,
// and a checkpoint has it whole.

// The values of Choice.Acting.
const actsOnCPU, actsOnGPU = "cpu", "gpu"

// Auto acts on a GPU only if that takes at most this share of the CPU's time. The margin is wider than for learning,
// because the workers must then wait for each other in every tick, which the timing does not show.
const maxActingShare = 0.5

// maxActingError is how far a GPU's outputs may be from the CPU's, by norm.
const maxActingError = 1e-2

// timeActing is replaced in tests, whose only GPU is a software driver.
var timeActing = FirstBatch.time

// FirstBatch is what a group's acting is timed on.
type FirstBatch struct {
	Policy   *model.Policy
	Segments []*trajectory.Segment
	// Steps are those of the segments, which the worlds took in so many Ticks. Neither is 0.
	Steps, Ticks int64
}

// actingTrial is the time of a tick's network, and its outputs.
type actingTrial struct {
	time    time.Duration
	outputs []float32
}

// AwaitsActing reports whether [Devices.PlaceActing] is still to come.
func (c Choice) AwaitsActing() bool { return c.GPU != "" && c.Acting == "" }

// PlaceActing completes the choice of a group that learns on the GPU. Nothing may be acting or learning.
// Only Auto times anything, so with a device that is named, the choice is always the same.
func (d *Devices) PlaceActing(choice *Choice, first FirstBatch) {
	choice.Acting = actsOnGPU
	timed := d.setting == Auto && d.actOnGPU == Auto
	if d.actOnGPU == "off" || timed && !d.actsFaster(first) {
		choice.Acting = actsOnCPU
	}
}

// Acting gives the GPU that a group is to act on, or nil. Nothing may be acting or learning.
func (d *Devices) Acting(choice Choice) model.GPU {
	wanted := choice.Acting == actsOnGPU || choice.Acting == actsOnCPU && d.actOnGPU == "on"
	if !wanted || d.actOnGPU == "off" {
		return nil
	}
	a := d.openActing()
	if a == nil {
		return nil
	}
	a.used.Store(true)
	return a
}

// ActsOnGPU reports whether any group does. Any goroutine may call it.
func (d *Devices) ActsOnGPU() bool {
	g := d.gpu.Load()
	if g == nil || g.Failure() != nil {
		return false
	}
	a := g.acting.Load()
	return a != nil && a.used.Load() && a.failure.Load() == nil
}

func (d *Devices) actsFaster(first FirstBatch) bool {
	a := d.openActing()
	if a == nil {
		return false
	}
	g := d.gpu.Load()
	processor := cpu.New(d.kernels, g.pool)
	onGPU, gpuErr := timeActing(first, a, processor)
	onCPU, cpuErr := timeActing(first, model.Unfailing{Device: processor}, processor)
	if errors.Join(gpuErr, cpuErr) != nil || a.failure.Load() != nil {
		return false
	}
	if !(compute.Distance(onGPU.outputs, onCPU.outputs) <= maxActingError) {
		d.warn("device.unavailable", g.name+" and the CPU computed different outputs in a test of acting",
			"The CPU chooses the actions. Update the GPU's driver, and please report this with what `surefoot doctor` says.")
		return false
	}
	return onGPU.time.Seconds() <= maxActingShare*onCPU.time.Seconds()
}

// time runs the network on as many of the batch's rows as a tick had. A GPU is also charged with
// a tick's share of sending the weights, which it needs once for each batch.
func (f FirstBatch) time(device model.GPU, processor *cpu.Device) (actingTrial, error) {
	actor, actorErr := model.NewActorOn(f.Policy, processor)
	batcher, err := model.NewBatcher(f.Policy, device, nil)
	if err = errors.Join(actorErr, err); err != nil {
		return actingTrial{}, err
	}
	f.queueTick(actor)
	forward := func() { err = errors.Join(err, batcher.Forward([]*model.Actor{actor}, nil)) }
	loaded := bestTime(func() {
		batcher.Load()
		forward()
	})
	trial := actingTrial{time: bestTime(forward), outputs: batcher.Outputs()}
	if _, isCPU := device.(model.Unfailing); !isCPU {
		trial.time += max(loaded-trial.time, 0) / time.Duration(f.Ticks)
	}
	return trial, err
}

func (f FirstBatch) queueTick(actor *model.Actor) {
	size, rng := f.Policy.Schema.Shape(f.Policy.Design.Memory), rand.New(rand.NewPCG(0, 0))
	left := (f.Steps + f.Ticks - 1) / f.Ticks
	for _, s := range f.Segments {
		for i := 0; i < s.Len() && left > 0; i++ {
			actor.Add(s.Obs[i*size.Obs:][:size.Obs], s.Image[i*size.Image:][:size.Image],
				s.Mask[i*size.Mask:][:size.Mask], s.Memory[i*size.Memory:][:size.Memory], rng)
			left--
		}
	}
}

// bestTime does some work a few times, of which the first may compile shaders.
func bestTime(work func()) time.Duration {
	const minRounds, maxRounds, enough = 3, 50, 20 * time.Millisecond
	best, start := time.Duration(math.MaxInt64), time.Now()
	for round := 0; round < minRounds || round < maxRounds && time.Since(start) < enough; round++ {
		began := time.Now()
		work()
		best = min(best, time.Since(began))
	}
	return best
}

// actingGPU is a model.GPU. It has a queue of its own, so that with overlap a tick need not wait for an update.
// It stops with the learners' device, and [Devices.Check] stops that with it.
type actingGPU struct {
	*vulkan.Device
	learning *failover.Device
	mu       sync.Mutex
	failure  atomic.Pointer[error]
	used     atomic.Bool
}

// openActing gives nil if the GPU has failed.
func (d *Devices) openActing() *actingGPU {
	g := d.gpu.Load()
	if g == nil || g.Failure() != nil {
		return nil
	}
	if g.acting.Load() == nil {
		device, err := g.primary.Share()
		if err != nil {
			g.Abandon(err)
			return nil
		}
		g.acting.Store(&actingGPU{Device: device, learning: g.Device})
	}
	return g.acting.Load()
}

// Do implements model.GPU.
func (a *actingGPU) Do(work func()) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.Err() != nil || a.learning.Failure() != nil {
		return false
	}
	work()
	if err := a.Err(); err != nil {
		a.failure.Store(&err)
		return false
	}
	return true
}

// close follows that of the learners' device, which may read this one's buffers. It leaves a device that is in use.
func (a *actingGPU) close() {
	if a.mu.TryLock() {
		defer a.mu.Unlock()
		_ = a.Close() // only the validation layer reports errors here
	}
}

// shareFailure has a failure at acting or at learning end both.
func (g *gpu) shareFailure() {
	a := g.acting.Load()
	if a == nil {
		return
	}
	if err := a.failure.Load(); err != nil {
		g.Abandon(*err)
	}
	if g.Failure() != nil {
		a.close()
	}
}
