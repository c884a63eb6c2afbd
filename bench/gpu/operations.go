package gpu

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/cpu"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
	"github.com/surefoot-rl/surefoot/internal/compute/vulkan"
	"github.com/surefoot-rl/surefoot/internal/lib/threadpool"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/testutil/graphtest"
)

// The most by which a result may differ from the CPU's, by norm.
const singleTolerance, halfTolerance = 1e-4, 2e-3

// operation is a program of the test suite's, and the rows to run it on.
type operation struct {
	name  string
	build graphtest.Builder
	rows  int
}

// allOperations has each at an awkward size, and then the large products.
func allOperations(shrink int) (all []operation) {
	for _, name := range slices.Sorted(maps.Keys(graphtest.Programs)) {
		all = append(all, operation{name, graphtest.Programs[name], max(523/shrink, 7)})
	}
	for _, name := range slices.Sorted(maps.Keys(graphtest.ImageCases)) {
		all = append(all, operation{name, graphtest.Scored(graphtest.ImageCases[name]), 7})
	}
	return append(all, largeProducts(shrink)...)
}

// largeProducts get the tiles that only a full GPU does. They have no ReLU, which a rounding could switch.
func largeProducts(shrink int) (all []operation) {
	for _, width := range []int{130, 515} {
		layer := graphtest.Scored(graphtest.Dense(width, width+3))
		all = append(all, operation{fmt.Sprint("a layer of ", width), layer, max(4099/shrink, 7)})
	}
	for _, channels := range []int{32, 64, 128} {
		w := compute.Window{Height: 21, Width: 22, Channels: channels, Size: 3, Stride: 2, Padding: 1}
		name := fmt.Sprint("a convolution of ", channels, " channels")
		all = append(all, operation{name, graphtest.Sliding(w, channels), max(131/shrink, 2)})
	}
	return all
}

func newProcessor() (*cpu.Device, error) {
	kernels, err := kernel.Choose()
	return cpu.New(kernels, threadpool.New(runtime.GOMAXPROCS(0), threadpool.SpinTime)), err
}

func (j job) checkOperations(report reporter) error {
	device, err := vulkan.Open(*j.Card, vulkan.Options{})
	if err != nil {
		return err
	}
	priority := "The driver does not give the low global priority."
	if device.LowPriority() {
		priority = "The driver gives the low global priority."
	}
	report(reading{Name: "priority", Text: priority})
	return compare(device, allOperations(j.Shrink), report)
}

// checkHalf also gives the verdict of the trial that a run makes.
func (j job) checkHalf(report reporter) error {
	device, err := vulkan.Open(*j.Card, vulkan.Options{Half: vulkan.HalfIfFaster})
	if err != nil {
		return err
	}
	if why := device.WhyNotHalf(); why != nil {
		report(reading{Name: "refused", Text: why.Error()})
		_ = device.Close()
		device, err = vulkan.Open(*j.Card, vulkan.Options{Half: vulkan.HalfIfRight}) // it may only have been slow
		if err != nil || device.WhyNotHalf() != nil {
			return err
		}
	}
	return compare(device, largeProducts(j.Shrink), report)
}

// compare reports each operation's worst distance from the CPU.
func compare(device *vulkan.Device, operations []operation, report reporter) error {
	processor, err := newProcessor()
	if err != nil {
		return err
	}
	for _, op := range operations {
		want, cpuErr := graphtest.Results(processor, op.rows, op.build, func() {})
		got, gpuErr := graphtest.Results(device, op.rows, op.build, func() {})
		if err := cmp.Or(cpuErr, gpuErr, device.Err()); err != nil {
			return fmt.Errorf("%s: %w", op.name, err)
		}
		worst := 0.0
		for name := range want {
			worst = max(worst, compute.Distance(got[name], want[name]))
		}
		if math.IsNaN(worst) || math.IsInf(worst, 0) { // which JSON cannot hold
			worst = math.MaxFloat32
		}
		report(reading{Name: op.name, Value: worst})
	}
	return nil
}

const sameWeights, otherWeights = "The same weights", "Other weights"

// checkRepeat trains twice, on other threads.
func (j job) checkRepeat(report reporter) error {
	var policies [2][]byte
	for i, threads := range []int{1, 3} {
		r, err := j.train(fmt.Sprint(threads), surefoot.Settings{"threads": threads}, nil)
		if err == nil && !r.ActsOnGPU {
			err = errors.New("it did not act on the GPU")
		}
		if err == nil {
			policies[i], err = os.ReadFile(filepath.Join(r.Run, model.FileName))
		}
		if err != nil {
			return err
		}
	}
	weights := otherWeights
	if bytes.Equal(policies[0], policies[1]) {
		weights = sameWeights
	}
	report(reading{Name: "weights", Text: weights})
	return nil
}

func (b *bench) operations(s *schedule) {
	if b.card == nil {
		return
	}
	b.beginTable("Operations", "Each result and gradient against the CPU's, by norm.",
		b.label(), "Operations checked", "Worst error", "In", "Allowed")
	defer b.printProblems()
	got := b.do("Checking the operations", job{Kind: "operations"}, after(s.end, 0.6))
	b.judgeOperations("float32", allOperations(b.shrink), got, singleTolerance)

	s.jobs = 2
	half := b.do("Checking float16", job{Kind: "half"}, s.next())
	why, refused := half["refused"]
	b.halfRefused = refused
	if !refused || len(half) > 1 {
		b.judgeOperations("float16", largeProducts(b.shrink), half, halfTolerance)
	}

	batch := max(512/b.shrink, 16)
	repeat := b.do("Repeating a run", newRun("repeat", "orchard", surefoot.Settings{
		"device": b.device(), "overlap": true, "steps": 4 * batch, "ppo.batch": batch, "ppo.epochs": 1, "eval.keep": "last",
	}), s.next())
	weights := repeat["weights"].Text
	b.checked("A run that acts and learns at once, on 1 thread and on 3", sameWeights, cmp.Or(weights, absent),
		weights != "", weights != otherWeights)

	if refused {
		b.printf("\nA run would not use float16 here, since %s.\n", why.Text)
	}
	if priority, known := got["priority"]; known {
		b.printf("\n%s\n", priority.Text)
	}
}

func (b *bench) judgeOperations(precision string, operations []operation, got readings, tolerance float64) {
	var worst reading
	done := 0
	for _, op := range operations {
		r, ok := got[op.name]
		if !ok {
			continue
		}
		done++
		if r.Value >= worst.Value {
			worst = r
		}
		if r.Value > tolerance {
			b.fail("In %s, %q is off by %.1e.", precision, op.name, r.Value)
		}
	}
	count, allowed, miss := fmt.Sprint(done, " of ", len(operations)), fmt.Sprintf("%.0e", tolerance), absent
	if done > 0 {
		miss = fmt.Sprintf("%.1e", worst.Value)
	}
	b.printRow(precision, count, miss, cmp.Or(worst.Name, absent), allowed)
	b.checked("Every operation, in "+precision, "Within "+allowed+" of the CPU", miss,
		done == len(operations), worst.Value <= tolerance)
}
