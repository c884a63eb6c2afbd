// Package placement decides whether each group learns and acts on the CPU or on a GPU, and reports a GPU that
// fails. It also refuses a run that cannot fit in memory.
package placement

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/surefoot-rl/surefoot/internal/algo"
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/cpu"
	"github.com/surefoot-rl/surefoot/internal/compute/failover"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
	"github.com/surefoot-rl/surefoot/internal/compute/vulkan"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/lib/threadpool"
)

// Auto is the device setting under which a benchmark decides.
const Auto = "auto"

// Auto picks a GPU only if it takes at most this share of the CPU's time.
const maxTimeShare = 0.8

// Tests replace these, since their only GPU is a software driver.
var (
	// A CPU does a gradient of fewer operations in a few milliseconds, so Auto loads no driver for it.
	minOperationsForGPU = 2.5e8
	listGPUs            = vulkan.GPUs
	benchmark           = algo.Setup.Benchmark
)

// Devices is the CPU and the GPU of a run, which has one GPU at most.
type Devices struct {
	setting  string
	actOnGPU string
	half     vulkan.Half
	// halfRejected means that float16 is asked for, but failed its trial earlier in the run.
	halfRejected bool
	bfloat16     bool // is asked for
	cpu          compute.Device
	kernels      *kernel.Set
	threads      int
	log          *finding.Log

	gpu      atomic.Pointer[gpu]
	reported bool                   // that the GPU has failed
	remark   atomic.Pointer[string] // why Auto chose the CPU
	beats    atomic.Int64           // of the GPU's heartbeat
}

type gpu struct {
	*failover.Device
	// primary is the GPU within it, and acting a second device there, which is opened when it is first needed.
	primary *vulkan.Device
	acting  atomic.Pointer[actingGPU]
	name    string
	// half means that it works in float16. If that was asked for in vain, whyNotHalf is set.
	half       bool
	whyNotHalf error
	// The fallback CPU has threads of its own, since a group may first appear while the run's are stepping worlds.
	fallback compute.Device
	pool     *threadpool.Pool
	used     atomic.Bool
}

// Choice is where a group was placed, and under which device setting. It is checkpointed.
type Choice struct {
	Setting string `json:"setting"`
	// GPU is empty for the CPU.
	GPU string `json:"card,omitempty"`
	// Precision is what the GPU gave when it was asked for float16.
	Precision string `json:"precision,omitempty"`
	// Acting is where a group that learns on a GPU acts. It is empty until the group has had a batch.
	Acting string `json:"acting,omitempty"`
}

// New opens no GPU until a group needs one.
func New(c *config.Config, kernels *kernel.Set, pool *threadpool.Pool, log *finding.Log) *Devices {
	processor, bfloat16 := cpu.New(kernels, pool), c.Precision == "bfloat16"
	if bfloat16 {
		processor = processor.WithBFloat16(kernels.BFloat16)
	}
	half := vulkan.NoHalf
	if c.Precision == "float16" {
		half = vulkan.HalfIfFaster
	}
	return &Devices{
		bfloat16: bfloat16,
		setting:  c.Device,
		actOnGPU: c.ActOnGPU,
		half:     half,
		cpu:      processor,
		kernels:  kernels,
		threads:  pool.Size(),
		log:      log,
	}
}

// Place sets a learner's device. Under Auto, a choice that Auto made before stands.
func (d *Devices) Place(setup *algo.Setup, load algo.Load, before Choice) (Choice, error) {
	var g *gpu
	if before.Setting == d.setting && before.GPU != "" {
		d.keepPrecision(before.Precision)
	}
	switch {
	case d.setting == "cpu", setup.Config.Groups[setup.Group.Name].Frozen:
	case d.setting != Auto:
		var err error
		if g, err = d.openRequested(); err != nil {
			return Choice{}, err
		}
	case before.Setting != Auto:
		g = d.openIfFaster(*setup, load)
	case before.GPU != "":
		g = d.reopen(before.GPU)
	}
	if g == nil {
		setup.Device = d.cpu
		return Choice{Setting: d.setting}, nil
	}
	setup.Device = g
	g.used.Store(true)
	choice := Choice{Setting: d.setting, GPU: g.name}
	if before.Setting == d.setting && before.GPU == g.name {
		choice.Acting = before.Acting
	}
	if g.half {
		choice.Precision = "float16"
	} else if g.whyNotHalf != nil {
		choice.Precision = "float32"
	}
	return choice, nil
}

// keepPrecision spares a resumed run the timing of float16, which might come out otherwise this time.
func (d *Devices) keepPrecision(before string) {
	switch {
	case d.half == vulkan.NoHalf:
	case before == "float16":
		d.half = vulkan.HalfIfRight
	case before == "float32":
		d.half, d.halfRejected = vulkan.NoHalf, true
	}
}

// openRequested opens the GPU that the setting asks for.
func (d *Devices) openRequested() (*gpu, error) {
	if g := d.gpu.Load(); g != nil {
		return g, nil
	}
	gpus, err := listGPUs()
	if errors.Is(err, vulkan.ErrLeftOut) {
		return nil, d.refuse(err)
	} else if err != nil {
		return nil, d.refuse(err, driverAdvice())
	}
	wanted := vulkan.Best(gpus)
	if _, text, numbered := strings.Cut(d.setting, ":"); numbered {
		number, err := strconv.Atoi(text)
		if err != nil || number >= len(gpus) {
			var lines []string
			for _, g := range gpus {
				lines = append(lines, fmt.Sprintf("vulkan:%d is %s.", g.Number, g.Name))
			}
			return nil, d.refuse(errors.New("there is no GPU of that number"), lines...)
		}
		wanted = gpus[number]
	}
	g, err := d.open(wanted)
	if err != nil {
		return nil, d.refuse(err)
	}
	if g.whyNotHalf != nil {
		d.Close()
		headline := fmt.Sprintf("precision is float16, but %s cannot use that: %v", g.name, g.whyNotHalf)
		return nil, finding.Refuse(headline, "To train on it: --set precision=float32")
	}
	return g, nil
}

func (d *Devices) refuse(cause error, advice ...string) error {
	advice = append(advice, "To train without a GPU: --set device=cpu")
	return finding.Refuse(fmt.Sprintf("device is %s, but %v", d.setting, cause), advice...)
}

func driverAdvice() string {
	if vulkan.UnderWSL() {
		return vulkan.WSLAdvice
	}
	return "Install the GPU's own driver, which includes Vulkan. `surefoot doctor` lists what it finds."
}

// openIfFaster gives the GPU if it agrees with the CPU and is clearly faster, at gradients of the group's shape.
func (d *Devices) openIfFaster(setup algo.Setup, load algo.Load) *gpu {
	if setup.Operations(load) < minOperationsForGPU {
		return nil
	}
	g, err := d.openHardware("")
	if err != nil {
		d.warn("device.unavailable", err.Error(), "The CPU is used in its place.")
	} else if g == nil {
		d.remark.Store(new("no GPU found"))
	}
	if g == nil || g.Failure() != nil {
		return nil
	}
	setup.Device = g
	onGPU, gpuErr := benchmark(setup, load)
	setup.Device = g.fallback
	onCPU, cpuErr := benchmark(setup, load)
	switch {
	case cmp.Or(d.Check(), g.Failure(), gpuErr, cpuErr) != nil:
	case !onGPU.Agrees(onCPU):
		d.warn("device.unavailable", g.name+" and the CPU computed different gradients in a test",
			"The CPU is used in its place. "+
				"Update the GPU's driver, and please report this with what `surefoot doctor` says.")
	case onGPU.Time.Seconds() <= maxTimeShare*onCPU.Time.Seconds():
		return g
	default:
		d.remark.Store(new(g.name + " is no faster"))
	}
	if !g.used.Load() && g.Failure() == nil {
		d.Close()
	}
	return nil
}

// reopen opens the GPU that a group has been learning on.
func (d *Devices) reopen(name string) *gpu {
	g, err := d.openHardware(name)
	if g == nil {
		err = cmp.Or(err, errors.New("that is not here"))
		d.warn("device.unavailable", fmt.Sprint("the run has been learning on ", name, ", but ", err),
			"The CPU is used in its place. To use another GPU: --set device=vulkan")
	}
	return g
}

// openHardware gives the run's GPU, or else the best that is not a software driver, or else nil.
// A name that is not empty narrows the search.
func (d *Devices) openHardware(name string) (*gpu, error) {
	if g := d.gpu.Load(); g != nil {
		return g, nil
	}
	gpus, _ := listGPUs()
	gpus = slices.DeleteFunc(gpus, func(g vulkan.GPU) bool {
		return g.Kind == vulkan.Software || name != "" && g.Name != name
	})
	if len(gpus) == 0 {
		return nil, nil
	}
	return d.open(vulkan.Best(gpus))
}

func (d *Devices) open(wanted vulkan.GPU) (*gpu, error) {
	device, err := vulkan.Open(wanted, vulkan.Options{Half: d.half, Beat: func() { d.beats.Add(1) }})
	if err != nil {
		return nil, err
	}
	g := &gpu{primary: device, name: wanted.Name, pool: threadpool.New(d.threads, threadpool.SpinTime)}
	g.whyNotHalf = device.WhyNotHalf()
	g.half = d.half != vulkan.NoHalf && g.whyNotHalf == nil
	if d.halfRejected {
		g.whyNotHalf = errors.New("float16 failed its test as the run began")
	}
	g.fallback = cpu.New(d.kernels, g.pool)
	g.Device = failover.New(device, g.fallback)
	d.gpu.Store(g)
	return g, nil
}

func (d *Devices) warn(code, headline string, details ...string) {
	if f := finding.New(finding.Warning, code, headline, details...); !d.log.Has(f) {
		d.log.Add(f)
	}
}

// Check reports a GPU that has failed. By now the CPU has redone its work, so the learners have lost
// nothing. It returns a fault if the run asked for the GPU, and under Auto only warns.
func (d *Devices) Check() error {
	g := d.gpu.Load()
	if g == nil || d.reported {
		return nil
	}
	g.shareFailure()
	if g.Failure() == nil {
		return nil
	}
	d.reported = true
	code, headline := "device.lost", fmt.Sprint(g.name, " stopped working: ", g.Failure())
	advice := "Look for a driver that was reset or updated, or a machine that slept."
	if errors.Is(g.Failure(), vulkan.ErrMemory) {
		code, headline = "device.memory", fmt.Sprint(g.name, " has ", g.Failure())
		advice = "Close other programs that use the GPU, or make the batch, net.hidden or image.size smaller."
	}
	if d.setting == Auto {
		d.warn(code, headline, advice, "The CPU took over, and nothing was lost. Training goes on there.")
		return nil
	}
	return finding.New(finding.Fault, code, headline, advice,
		"The CPU finished the update, so the run is saved with nothing lost.",
		"`surefoot resume` tries the GPU again, and with --set device=cpu goes on without it.")
}

// InUse names the GPU that is learning, if one is. Any goroutine may call it.
func (d *Devices) InUse() string {
	if g := d.gpu.Load(); g != nil && g.used.Load() && g.Failure() == nil {
		return g.name
	}
	return ""
}

// Describe is a clause for the end of a run's description, or "". Any goroutine may call it.
func (d *Devices) Describe() string {
	if g := d.gpu.Load(); g != nil && d.InUse() != "" {
		clause := ", learning on " + g.name + d.describePrecision(g)
		if d.ActsOnGPU() {
			clause += ", acting there too"
		}
		return clause
	}
	clause := ""
	if d.bfloat16 && d.kernels.BFloat16 != nil {
		clause = ", learning in bfloat16"
	} else if d.bfloat16 {
		clause = ", learning in float32, since bfloat16 has no faster kernels for this processor"
	}
	if remark := d.remark.Load(); remark != nil {
		clause += ", " + *remark
	}
	return clause
}

func (d *Devices) describePrecision(g *gpu) string {
	switch {
	case g.half:
		return " in float16"
	case g.whyNotHalf != nil:
		return " in float32, since " + g.whyNotHalf.Error()
	case d.bfloat16:
		return " in float32, since bfloat16 is only for a CPU"
	}
	return ""
}

// Progress grows while the GPU, or the CPU in its place, is working. Any goroutine may call it.
func (d *Devices) Progress() int64 {
	if g := d.gpu.Load(); g != nil {
		return d.beats.Load() + g.pool.Progress()
	}
	return 0
}

// Close frees the GPU, if one is open.
func (d *Devices) Close() {
	if g := d.gpu.Swap(nil); g != nil {
		g.closeDevices()
		g.pool.Close()
	}
}

// closeDevices leaves both open if either is in a call. That may be stuck in the driver, with their shared queue.
func (g *gpu) closeDevices() {
	a := g.acting.Load()
	if a != nil {
		if !a.mu.TryLock() {
			return
		}
		defer a.mu.Unlock()
	}
	err := g.Close() // only the validation layer reports other errors here
	if a != nil && !errors.Is(err, failover.ErrStuck) {
		_ = a.Close()
	}
}
