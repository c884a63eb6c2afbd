package cpu

import (
	"fmt"

	"github.com/surefoot-rl/surefoot/internal/compute"
)

// executable is a compiled program. Each operation adds steps, which work on each row by itself,
// and sums, which add up something over the rows.
type executable struct {
	*Device
	program *compute.Program

	steps   []step
	updates []func()
	// work counts the multiplications and additions for one row.
	work int

	// strides gives the floats in a row of each of a block's areas. The tensors come first, and then scratch areas.
	strides []int
	// saved holds, by its output, what a layer leaves for its backward pass.
	saved        map[compute.Tensor]any
	derived      []derived
	sets         int
	scratchSizes []int
	// images holds, by its tensor, each image that is read in place.
	images map[compute.Tensor]compute.ReadImage

	schedule
	gradientPlan
}

// step is a part of an operation.
type step struct {
	run func(*block)
	sum *sum // if it is one
	// tensors are those that its operation touches. A source reads none: it only loads data.
	tensors  []compute.Tensor
	isSource bool
}

// sum is a step that adds a block's rows into a matrix of the gradient, or into the statistics.
type sum struct {
	to compute.Matrix // empty for the statistics
	// reads lists the areas that it needs. It is nil if it needs more of a block than areas.
	reads []compute.Tensor
	// add does the matrix's rows from first to end. Unless the sum splits, those are all of them.
	add    func(b *block, first, end int)
	splits bool
	// transposed means that add leaves the matrix's transpose in its place.
	transposed bool
}

// Compile implements compute.Device.
func (d *Device) Compile(p *compute.Program) (compute.Executable, error) {
	e := &executable{Device: d, program: p, strides: []int{0}, saved: map[compute.Tensor]any{}}
	e.window = max(1, p.SequenceLength)
	e.rowUnit = 2 // bfloat16 takes rows in pairs
	e.layOutTensors()
	e.findImages()
	for _, op := range p.Rows {
		first := len(e.steps)
		if err := e.compileRowOp(op); err != nil {
			return nil, err
		}
		e.describe(e.steps[first:], op)
	}
	for _, mean := range p.Means {
		e.mean(mean)
		e.describe(e.steps[len(e.steps)-1:], mean)
	}
	e.findBranches()
	e.planGradient()
	for _, op := range p.Updates {
		if err := e.compileUpdate(op); err != nil {
			return nil, err
		}
	}
	e.prepareSchedule()
	return e, nil
}

func (e *executable) describe(steps []step, op any) {
	tensors := tensorsOf(op)
	for i := range steps {
		steps[i].tensors = tensors
		switch op.(type) {
		case compute.Normalize, compute.Classify, compute.ReadImage, compute.Load, compute.LoadBits:
			steps[i].isSource = true
		}
	}
}

func (e *executable) compileRowOp(op compute.RowOp) error {
	switch op := op.(type) {
	case compute.Normalize:
		e.addStep(e.normalize(op))
	case compute.Classify:
		e.addStep(e.classify(op))
	case compute.Load:
		e.addStep(e.load(op))
	case compute.LoadBits:
		e.addStep(e.loadBits(op))
	case compute.Store:
		e.addStep(e.store(op))
	case compute.Primitive:
		e.addStep(e.primitive(op))
	case compute.Dense:
		e.addStep(e.dense(op))
	case compute.ReadImage:
		e.addStep(e.readImage(op))
	case compute.Conv2D:
		e.addStep(e.conv(op))
	case compute.MaxPool:
		e.addStep(e.maxPool(op))
	case compute.LayerNorm:
		e.addStep(e.layerNorm(op))
	case compute.Parameter:
		e.addStep(e.parameter(op))
	case compute.AttentionPool:
		e.addStep(e.attentionPool(op))
	case compute.GRU:
		e.addStep(e.gru(op))
	case compute.Sample:
		e.addStep(e.sample(op))
	case compute.Greedy:
		e.addStep(e.greedy(op))
	case compute.ClippedSurrogate:
		e.clippedSurrogate(op)
	case compute.Backward:
		return e.compileBackward(op)
	default:
		return fmt.Errorf("the cpu cannot run %T", op)
	}
	return nil
}

func (e *executable) compileBackward(back compute.Backward) error {
	switch op := back.Of.(type) {
	case compute.Dense:
		e.denseBackward(op, back)
	case compute.Conv2D:
		return e.convBackward(op, back)
	case compute.MaxPool:
		e.addStep(e.maxPoolBackward(op, back))
	case compute.LayerNorm:
		e.layerNormBackward(op, back)
	case compute.Parameter:
		e.sumRows(op.Values, back.OutGrad)
	case compute.AttentionPool:
		e.attentionPoolBackward(op, back)
	case compute.GRU:
		e.gruBackward(op, back)
	default:
		return fmt.Errorf("the cpu has no backward pass for %T", back.Of)
	}
	return nil
}

func (e *executable) compileUpdate(op compute.UpdateOp) error {
	switch op := op.(type) {
	case compute.Adam:
		e.updates = append(e.updates, e.adam(op))
	case compute.Polyak:
		e.updates = append(e.updates, e.polyak(op))
	case compute.Clamp:
		e.updates = append(e.updates, clamp(op))
	default:
		return fmt.Errorf("the cpu cannot run %T", op)
	}
	return nil
}

func (e *executable) addStep(run func(*block)) { e.steps = append(e.steps, step{run: run}) }

func (e *executable) addSum(s sum) {
	e.steps = append(e.steps, step{sum: &s, run: func(b *block) { s.add(b, 0, s.to.Rows) }})
}

// reserve gives every block an area with this many floats for each row.
func (e *executable) reserve(width int) compute.Tensor {
	e.strides = append(e.strides, width)
	return compute.Tensor(len(e.strides) - 1)
}

// shape gives a tensor's width, and the distance between its rows.
func (e *executable) shape(t compute.Tensor) (width, stride int) {
	return e.program.Width(t), e.strides[t]
}
