package cpu

import (
	"maps"
	"slices"

	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
)

// pieceFloats is about how much of the gradient, or of any other flat buffer, a thread takes at a time.
const pieceFloats = 4096

// gradientPlan cuts the gradient into pieces, in a way that depends on the program alone.
type gradientPlan struct {
	pieces   []piece
	statSums []*sum
	// shards holds the totals of each task of a run.
	shards []totals
	// means is the sum of the run's means, which shows whether all of them are finite.
	means float64
}

// span is a range of a flat buffer.
type span struct{ first, end int }

func (s span) of(flat []float32) []float32 { return flat[s.first:s.end] }

// piece is a span of the gradient that one task completes, and that one task of the optimiser then uses.
type piece struct {
	span
	parts   []part // none if the gradient is zero here
	branch  int
	squares float64   // the sum of them, in the latest run
	spare   []float32 // room for a transposed matrix
	_       [64]byte
}

// part is the rows of a sum's matrix that lie in a piece.
type part struct {
	sum        *sum
	first, end int
}

// totals is what some rows add up to. It fills whole cache lines.
type totals struct {
	gradient []float32
	shards   int // how many, from this one on, that is the gradient of
	stats    [compute.StatCount]float64
	_        [192 - 32 - 8*compute.StatCount]byte
}

func (e *executable) planGradient() {
	byMatrix := map[compute.Matrix][]*sum{}
	branchOf := map[compute.Matrix]int{}
	for i, s := range e.steps {
		switch {
		case s.sum == nil:
		case s.sum.to.Rows == 0:
			e.statSums = append(e.statSums, s.sum)
		default:
			byMatrix[s.sum.to] = append(byMatrix[s.sum.to], s.sum)
			branchOf[s.sum.to] = e.branchOf[i]
		}
	}
	byOffset := func(a, b compute.Matrix) int { return a.Offset - b.Offset }
	for _, m := range slices.SortedFunc(maps.Keys(byMatrix), byOffset) {
		e.skipTo(m.Offset)
		e.addPieces(m, byMatrix[m], branchOf[m])
	}
	if e.program.Gradient != nil {
		e.skipTo(e.program.Gradient.Len())
	}
}

func (e *executable) plannedUpTo() int {
	if len(e.pieces) == 0 {
		return 0
	}
	return e.pieces[len(e.pieces)-1].end
}

// skipTo covers a gap, such as a matrix's padding, or a network that does not learn.
func (e *executable) skipTo(end int) {
	for at := e.plannedUpTo(); at < end; at += pieceFloats {
		e.addPiece(piece{span: span{at, min(at+pieceFloats, end)}})
	}
}

func (e *executable) addPieces(m compute.Matrix, sums []*sum, branch int) {
	rows, used := m.Rows, span{m.Offset, m.Offset + m.Rows*m.Stride()}
	if !slices.ContainsFunc(sums, func(s *sum) bool { return !s.splits }) {
		rows = max(kernel.Block, pieceFloats/m.Stride())
	}
	var spare []float32
	if sums[0].transposed {
		spare = make([]float32, m.Columns*kernel.Pad(m.Rows))
		used.end = max(used.end, used.first+len(spare))
	}
	e.whole[0].spans = extend(e.whole[0].spans, used)
	e.branches[branch].spans = extend(e.branches[branch].spans, used)
	for first := 0; first < m.Rows; first += rows {
		end := min(first+rows, m.Rows)
		p := piece{span: span{m.Offset + first*m.Stride(), m.Offset + end*m.Stride()}, branch: branch, spare: spare}
		if end == m.Rows {
			p.end = used.end
		}
		for _, s := range sums {
			p.parts = append(p.parts, part{sum: s, first: first, end: end})
		}
		e.addPiece(p)
	}
}

func extend(spans []span, next span) []span {
	if last := len(spans) - 1; last >= 0 && spans[last].end == next.first {
		spans[last].end = next.end
		return spans
	}
	return append(spans, next)
}

// addPiece joins a small piece to the one before it, so that the tasks are of about one size.
func (e *executable) addPiece(p piece) {
	if len(e.pieces) == 0 {
		e.pieces = append(e.pieces, p)
		return
	}
	last := &e.pieces[len(e.pieces)-1]
	isSmall := p.end-last.first <= pieceFloats || p.end-p.first <= pieceFloats/8
	fits := p.parts == nil || last.parts != nil && last.branch == p.branch && (p.spare == nil || last.spare == nil)
	if !isSmall || !fits {
		e.pieces = append(e.pieces, p)
		return
	}
	last.end = p.end
	last.parts = append(last.parts, p.parts...)
	if p.spare != nil {
		last.spare = p.spare
	}
}

// pile is a thread's gradients. The first are in use, by the tasks that held lists.
type pile struct {
	gradients [][]float32
	dirty     [][]span // what may not be zero in each
	held      []int
	run       int // the latest that it took part in
}

// freshGradient gives zeros for a shard to add to.
func (e *executable) freshGradient(p *pile, b *branch) []float32 {
	if e.program.Gradient == nil {
		return nil
	}
	if p.run != e.run {
		p.run, p.held = e.run, p.held[:0]
	}
	next := len(p.held)
	if next == len(p.gradients) {
		p.gradients = append(p.gradients, e.arena.floats(e.program.Gradient.Len()))
		p.dirty = append(p.dirty, nil)
	}
	for _, s := range p.dirty[next] {
		clear(s.of(p.gradients[next]))
	}
	p.dirty[next] = b.spans
	return p.gradients[next]
}

// The shards' gradients are added as a fixed tree: neighbours, then neighbouring pairs, and so on. A thread
// adds those that it has made itself as it goes, while they are in its cache. The rest are added at the end.

// addOwnShards takes a finished task as far up its branch's tree as one thread's own work allows.
func (e *executable) addOwnShards(p *pile, task int) {
	for len(p.held) > 0 && e.program.Gradient != nil {
		left, count := p.held[len(p.held)-1], e.shards[task].shards
		isSibling := left+count == task && left/e.cuts == task/e.cuts && left%e.cuts%(2*count) == 0
		if !isSibling || e.shards[left].shards != count {
			break
		}
		for _, s := range e.running[task/e.cuts].spans {
			e.kernels.Add(s.of(e.shards[left].gradient), s.of(e.shards[task].gradient))
		}
		e.shards[left].shards = 2 * count
		p.held = p.held[:len(p.held)-1]
		task = left
	}
	if e.program.Gradient != nil {
		p.held = append(p.held, task)
	}
}

func (e *executable) reducePiece(_, i int) {
	p := &e.pieces[i]
	total := p.of(floats(e.program.Gradient).Data)
	clear(total)
	if p.parts == nil {
		return
	}
	shards := e.shards[p.branch%len(e.running)*e.cuts:][:e.cuts]
	e.kernels.Drain(total, p.of(shards[0].gradient))
	for count := 1; count < len(shards); count *= 2 {
		for left := 0; left+count < len(shards); left += 2 * count {
			if shards[left].shards >= 2*count {
				continue
			}
			to := total
			if left > 0 {
				to = p.of(shards[left].gradient)
			}
			e.kernels.Drain(to, p.of(shards[left+count].gradient))
		}
	}
	e.finishPiece(p)
}

// finishPiece turns a transposed matrix the right way round, and sums the piece's squares.
func (e *executable) finishPiece(p *piece) {
	gradient := floats(e.program.Gradient).Data
	if p.spare != nil {
		m := p.parts[slices.IndexFunc(p.parts, func(part part) bool { return part.sum.transposed })].sum.to
		matrix, length := gradient[m.Offset:], kernel.Pad(m.Rows)
		clear(matrix[:copy(p.spare, matrix)])
		for column := range m.Columns {
			for row, v := range p.spare[column*length:][:m.Rows] {
				matrix[row*m.Stride()+column] = v
			}
		}
	}
	p.squares = e.kernels.SumSquares(p.of(gradient))
}

func (e *executable) mean(op compute.Mean) {
	_, stride := e.shape(op.Of)
	e.addSum(sum{reads: []compute.Tensor{op.Of}, add: func(b *block, _, _ int) {
		b.stats[op.To] += float64(sumEvery(b.areas[op.Of], stride, len(b.rows)))
	}})
}

// sumEvery adds up so many values that lie a stride apart.
func sumEvery(values []float32, stride, count int) float32 {
	var even, odd float32 // so that each addition need not wait for the one before
	for i := 1; i < count; i += 2 {
		even += values[(i-1)*stride]
		odd += values[i*stride]
	}
	if count%2 == 1 {
		even += values[(count-1)*stride]
	}
	return even + odd
}

func (e *executable) reportStats(shards []totals) {
	e.means = 0
	for stat := compute.FirstMeanStat; stat < compute.StatCount && e.program.Stats != nil; stat++ {
		sum := 0.0
		for i := range shards {
			sum += shards[i].stats[stat]
		}
		e.means += sum
		e.report(stat, sum/float64(e.rows))
	}
}

func (e *executable) report(stat compute.Stat, value float64) {
	if stats := floats(e.program.Stats); stats != nil {
		stats.Data[stat] += float32(value)
	}
}
