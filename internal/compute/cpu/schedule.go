package cpu

import (
	"slices"
	"time"

	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/lib/threadpool"
)

// A run is shared among threads in one of two ways. Which it is depends on the program and the number of rows alone,
// and neither lets the threads change the order of a sum.
//
// By shards: the rows are cut into a fixed number of shards. Each shard of each branch is a task, with a gradient of
// its own, and those are added as a fixed tree. This suits small networks, and many rows.
//
// By pieces: first the threads take any rows through all the steps but the sums, and keep what those read. Then each
// piece of the gradient is a task, which sums all the rows in order. This suits wide layers with few rows, where
// a gradient for each shard would cost more than it saves.

// Changing any of these changes the order of sums, and so the bits of a result.
const (
	blockRows = 128 // rows that go through the steps together
	// Fewer do if their areas would take more than this.
	blockFloats = 4 << 20
	maxShards   = 16
	// A layer with so many weights is wide.
	wideLayer = 1 << 14
	// shardRows justify another gradient to add up. With no wide layer, fewer do for the first half of the shards.
	shardRows, smallShardRows = 256, 64
	// MaxPieceRows is the most rows that are run by pieces.
	MaxPieceRows = 1023
)

// These change only who does what.
const (
	// threadWork is the arithmetic, some microseconds of it, that is worth another thread.
	threadWork = 700_000
	// branchWork is that under which a thread gains more by keeping to one branch than loading the data twice costs.
	branchWork = 40_000_000
)

// schedule is how a program's work is shared, and the state of the run under way.
type schedule struct {
	// No block or shard cuts a window, and each has a multiple of rowUnit rows.
	window, rowUnit int
	// maxRows is the most in a block.
	maxRows int
	// whole is all the steps, as one branch.
	whole    []branch
	branches []branch
	branchOf []int // for each step

	// rowSteps are those that are no sum. kept says of each area whether a sum reads it, and is nil
	// if the program cannot be run by pieces.
	rowSteps []func(*block)
	kept     []bool
	isWide   bool

	threads []thread
	// allRows holds the kept areas for all of a run's rows.
	allRows *block
	shares  shares

	run, first, rows int
	// active is how many threads the run uses, and cuts is into how many parts its rows are cut.
	active, cuts int
	// running is the branches of the run: all of them apart, or the whole as one. By pieces, it is nil.
	running []branch

	shardTask, cutTask, shareTask, reduceTask, pieceTask threadpool.Task
}

// thread is what one of the pool's threads keeps from run to run. Its blocks are made when they are first needed.
type thread struct {
	shardBlock, rowsBlock, pieceBlock *block
	pile
	_ [64]byte
}

func (e *executable) prepareSchedule() {
	e.threads = make([]thread, e.pool.Size())
	e.shardTask, e.reduceTask = e.runShard, e.reducePiece
	e.shareTask, e.pieceTask = e.runShare, e.sumPiece
	e.cutTask = e.runCut
	rowFloats := 1
	for _, stride := range e.strides {
		rowFloats += stride
	}
	e.maxRows = min(blockRows, blockFloats/rowFloats)
	e.kept = make([]bool, len(e.strides))
	canSplit := true
	for _, s := range e.steps {
		if s.sum == nil {
			e.rowSteps = append(e.rowSteps, s.run)
			continue
		}
		e.isWide = e.isWide || s.sum.to.Rows*s.sum.to.Columns >= wideLayer
		canSplit = canSplit && s.sum.reads != nil
		for _, area := range s.sum.reads {
			e.kept[area] = true
		}
	}
	if !canSplit {
		e.kept = nil
	}
}

// Run implements compute.Executable.
func (e *executable) Run(first, rows int) error {
	e.run++
	e.first, e.rows = first, rows
	e.active = min(e.pool.Size(), max(1, rows*e.work/threadWork))
	hasSums := len(e.rowSteps) < len(e.steps)
	switch {
	case rows == 0:
	case !hasSums:
		e.cuts = (rows + e.blockSize() - 1) / e.blockSize()
		e.cuts = (e.cuts + e.active - 1) / e.active * e.active
		e.pool.RunOn(e.active, e.cuts, e.cutTask)
	case e.isWide && e.kept != nil && rows <= MaxPieceRows:
		e.runByPieces()
	default:
		e.runByShards()
	}
	for _, update := range e.updates {
		update()
	}
	return nil
}

// beat shows the watchdog that a long run is getting on. A short one spares the threads that shared write.
func (e *executable) beat() {
	const longWork = 1e9
	if float64(e.rows)*float64(e.work) >= longWork {
		e.pool.Beat()
	}
}

// blockSize is the most rows in a block, in whole units.
func (e *executable) blockSize() int { return max(1, e.maxRows/e.unit()) * e.unit() }

// unit is the fewest rows that are whole windows, and a multiple of rowUnit.
func (e *executable) unit() int {
	rows := e.window
	for rows%e.rowUnit != 0 {
		rows *= 2
	}
	return rows
}

// cut gives the range of the run's rows that is one of its parts.
func (e *executable) cut(i int) (first, end int) {
	units := (e.rows + e.unit() - 1) / e.unit()
	return min(e.rows, units*i/e.cuts*e.unit()), min(e.rows, units*(i+1)/e.cuts*e.unit())
}

func (e *executable) runByShards() {
	e.cuts = min(max(e.rows/shardRows, 2), maxShards)
	if !e.isWide {
		e.cuts = max(e.cuts, min(e.rows/smallShardRows, maxShards/2))
	}
	e.cuts &^= 1 // an even number, for two cores
	if e.rows < smallShardRows {
		e.cuts = 1
	}
	e.running = e.whole
	if e.active > 1 && (e.active > e.cuts || e.rows*e.work/e.active < branchWork) {
		e.running = e.branches
	}
	tasks := len(e.running) * e.cuts
	e.active = min(e.active, tasks)
	e.shards = slices.Grow(e.shards[:0], tasks)[:tasks]
	e.pool.RunOn(e.active, tasks, e.shardTask)
	e.pool.RunOn(e.active, len(e.pieces), e.reduceTask)
	e.reportStats(e.shards)
}

func (e *executable) runShard(number, task int) {
	t, branch := &e.threads[number], &e.running[task/e.cuts]
	if t.shardBlock == nil {
		t.shardBlock = e.newBlock(e.blockSize(), func(compute.Tensor) bool { return true })
	}
	b := t.shardBlock
	b.totals = &e.shards[task]
	*b.totals = totals{gradient: e.freshGradient(&t.pile, branch), shards: 1}
	for at, end := e.cut(task % e.cuts); at < end; at += len(b.rows) {
		e.take(b, at, min(e.blockSize(), end-at))
		for _, step := range branch.steps {
			step(b)
		}
	}
	e.addOwnShards(&t.pile, task)
}

func (e *executable) runByPieces() {
	if e.allRows == nil || len(e.allRows.numbers) < e.rows {
		e.allRows = e.newBlock(e.rows+e.rows/8, func(area compute.Tensor) bool { return e.kept[area] })
	}
	e.take(e.allRows, 0, e.rows)
	e.running = nil
	e.shards = append(e.shards[:0], totals{})
	if e.program.Gradient != nil {
		e.shards[0].gradient = floats(e.program.Gradient).Data
	}
	e.shares.cut(e.active, e.rows, e.unit())
	e.pool.RunOn(e.active, e.active, e.shareTask)
	e.shares.adjust()
	e.pool.RunOn(e.active, len(e.pieces), e.pieceTask)
	e.allRows.totals = &e.shards[0]
	for _, s := range e.statSums {
		s.add(e.allRows, 0, 0)
	}
	e.reportStats(e.shards)
}

func (e *executable) runCut(number, i int) {
	first, end := e.cut(i)
	e.runRows(number, first, end)
}

func (e *executable) runShare(number, i int) {
	share, began := &e.shares.each[i], time.Now()
	e.runRows(number, share.first, share.end)
	share.took = time.Since(began)
}

// runRows takes some rows through the steps that are no sum. A row's result is the same among any others.
func (e *executable) runRows(number, first, end int) {
	t := &e.threads[number]
	if t.rowsBlock == nil {
		t.rowsBlock = e.newBlock(e.blockSize(), func(area compute.Tensor) bool { return !e.kept[area] })
	}
	b, unit := t.rowsBlock, e.unit()
	for at := first; at < end; at += len(b.rows) {
		blocks := (end - at + e.blockSize() - 1) / e.blockSize()
		even := (end - at + blocks*unit - 1) / (blocks * unit) * unit // so that no block has only a few rows
		e.take(b, at, min(even, end-at))
		for area, kept := range e.kept {
			if kept {
				b.areas[area] = e.allRows.areas[area][at*e.strides[area]:]
			}
		}
		for _, step := range e.rowSteps {
			step(b)
		}
	}
}

func (e *executable) sumPiece(number, i int) {
	e.beat()
	t, p := &e.threads[number], &e.pieces[i]
	if t.pieceBlock == nil {
		t.pieceBlock = &block{}
	}
	b := t.pieceBlock
	b.rows, b.areas = e.allRows.rows, e.allRows.areas
	b.totals = &e.shards[0]
	clear(p.of(b.gradient))
	for _, part := range p.parts {
		part.sum.add(b, part.first, part.end)
	}
	e.finishPiece(p)
}
