package cpu

import (
	"fmt"
	"slices"

	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
	"github.com/surefoot-rl/surefoot/internal/lib/threadpool"
)

// Changing any of these but blockRows changes the order of sums, and so the bits of a result.
const (
	blockRows  = 128  // rows that go through the operations together
	leastCut   = 64   // rows that are worth a second thread
	shardRows  = 256  // rows that justify another gradient to add up
	maxShards  = 16   // and the most gradients
	chunkWords = 4096 // parameters that one thread takes at a time
)

type routine struct {
	*Device
	program *compute.Program

	steps   []func(*block) // on each block of rows
	closing []func()
	scratch []int // floats in a row of each scratch area; tensors come first
	// shared holds, by its output, what an operation has in common with its backward pass.
	shared     map[compute.Tensor]any
	transposes []placed
	sets       int
	// No block or shard cuts a window.
	window, blockRows int

	blocks []*block // one for each thread
	sums

	run, first, rows int

	shardTask, reduceTask threadpool.Task
}

// block is the rows that a thread is working on.
type block struct {
	*shard
	rows       []uint32 // their numbers in the data buffers
	areas      [][]float32
	transposed [][]float32
	sets       []elements
	numbers    []uint32
	product    kernel.Product // here because it would escape from the stack

	run int // the last that it took part in
	pile
}

// Compile implements compute.Device.
func (d *Device) Compile(p *compute.Program) (compute.Executable, error) {
	r := &routine{Device: d, program: p, blocks: make([]*block, d.team.Size()), scratch: []int{0}, shared: map[compute.Tensor]any{}, window: 1, blockRows: blockRows}
	if p.SequenceLength > 1 {
		r.window, r.blockRows = p.SequenceLength, max(1, blockRows/p.SequenceLength)*p.SequenceLength
	}
	r.layOutTensors()
	for _, op := range p.Rows {
		step, err := r.compileRows(op)
		if err != nil {
			return nil, err
		}
		r.steps = append(r.steps, step)
	}
	for _, mean := range p.Means {
		r.steps = append(r.steps, r.mean(mean))
	}
	for _, op := range p.Updates {
		step, err := r.compileClosing(op)
		if err != nil {
			return nil, err
		}
		r.closing = append(r.closing, step)
	}
	if p.Gradient != nil {
		r.norms = make([]float64, chunks(p.Gradient.Len()))
	}
	r.shardTask, r.reduceTask = r.runShard, r.reduceChunk
	return r, nil
}

func (r *routine) compileRows(op compute.RowOp) (func(*block), error) {
	switch op := op.(type) {
	case compute.Normalize:
		return r.normalize(op), nil
	case compute.Classify:
		return r.classify(op), nil
	case compute.Load:
		return r.load(op), nil
	case compute.LoadBits:
		return r.loadBits(op), nil
	case compute.Store:
		return r.store(op), nil
	case compute.Primitive:
		return r.primitive(op), nil
	case compute.Dense:
		return r.dense(op), nil
	case compute.LayerNorm:
		return r.layerNorm(op), nil
	case compute.Parameter:
		return r.parameter(op), nil
	case compute.AttentionPool:
		return r.attend(op), nil
	case compute.GRU:
		return r.recur(op), nil
	case compute.Backward:
		return r.compileBackward(op)
	case compute.Sample:
		return r.sample(op), nil
	case compute.Greedy:
		return r.greedy(op), nil
	case compute.ClippedSurrogate:
		return r.clippedSurrogate(op), nil
	}
	return nil, fmt.Errorf("the cpu cannot run %T", op)
}

func (r *routine) compileBackward(back compute.Backward) (func(*block), error) {
	switch op := back.Of.(type) {
	case compute.Dense:
		return r.denseGradient(op, back), nil
	case compute.LayerNorm:
		return r.layerNormGradient(op, back), nil
	case compute.Parameter:
		return r.parameterGradient(op, back), nil
	case compute.AttentionPool:
		return r.attendGradient(op, back), nil
	case compute.GRU:
		return r.recurGradient(op, back), nil
	}
	return nil, fmt.Errorf("the cpu has no backward pass for %T", back.Of)
}

func (r *routine) compileClosing(op compute.UpdateOp) (func(), error) {
	switch op := op.(type) {
	case compute.Adam:
		return r.optimize(op), nil
	case compute.Polyak:
		return r.blend(op), nil
	case compute.Clamp:
		return clamp(op), nil
	}
	return nil, fmt.Errorf("the cpu cannot run %T", op)
}

// reserve gives every block an area with this many floats for each row.
func (r *routine) reserve(width int) compute.Tensor {
	r.scratch = append(r.scratch, width)
	return compute.Tensor(len(r.scratch) - 1)
}

// shape gives a tensor's width, and the distance between its rows.
func (r *routine) shape(t compute.Tensor) (width, stride int) {
	return r.program.Width(t), r.scratch[t]
}

// Run implements compute.Routine.
func (r *routine) Run(first, rows int) error {
	if rows > 0 {
		r.run, r.first, r.rows = r.run+1, first, rows
		r.shards = slices.Grow(r.shards[:0], r.shardsFor(rows))[:r.shardsFor(rows)]
		r.team.Run(len(r.shards), r.shardTask)
		r.team.Run(len(r.norms), r.reduceTask)
		r.rightGradients()
		r.reduceStats()
	}
	for _, step := range r.closing {
		step()
	}
	return nil
}

func (r *routine) shardsFor(rows int) int {
	if r.program.Gradient == nil && r.program.Stats == nil { // nothing is summed, so any cut will do
		return min((rows+leastCut-1)/leastCut, 4*r.team.Size()-3)
	}
	if rows < leastCut {
		return 1
	}
	return min(max(rows/shardRows&^1, 2), maxShards) // an even number, for two cores
}

// blockOf gives a thread's block, ready for the run. It has transposes of its own, since making
// them costs less than fetching another core's.
func (r *routine) blockOf(thread int) *block {
	b := r.blocks[thread]
	if b == nil {
		b = &block{sets: make([]elements, r.sets), numbers: make([]uint32, r.blockRows)}
		for _, width := range r.scratch {
			b.areas = append(b.areas, kernel.Aligned(kernel.Pad(r.blockRows)*width))
		}
		for _, p := range r.transposes {
			b.transposed = append(b.transposed, kernel.Aligned(p.Stride()*p.apart))
		}
		r.blocks[thread] = b
	}
	if b.run != r.run {
		b.run, b.held = r.run, b.held[:0]
		for i, p := range r.transposes {
			r.kernels.Transpose(b.transposed[i], p.in.Data[p.Offset:], kernel.Pad(p.Rows), (p.Columns+7)&^7, p.apart, p.Stride())
		}
	}
	return b
}

func (r *routine) runShard(thread, i int) {
	b := r.blockOf(thread)
	b.shard = &r.shards[i]
	*b.shard = shard{span: 1}
	if r.program.Gradient != nil {
		b.gradient = b.fresh(r.program.Gradient.Len())
		defer r.settle(&b.pile, i)
	}
	order := words(r.program.Order)
	windows := (r.rows + r.window - 1) / r.window
	end := r.first + min(r.rows, windows*(i+1)/len(r.shards)*r.window)
	for at := r.first + windows*i/len(r.shards)*r.window; at < end; at += r.blockRows {
		count := min(r.blockRows, end-at)
		if order != nil {
			b.rows = order.Data[at : at+count]
		} else {
			b.rows = b.numbers[:count]
			for j := range b.rows {
				b.rows[j] = uint32(at + j)
			}
		}
		for _, step := range r.steps {
			step(b)
		}
	}
}
