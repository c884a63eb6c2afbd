package cpu

import (
	"math"

	"github.com/surefoot-rl/surefoot/internal/compute"
)

// segmented compiles a primitive that works on segments, such as the options of each choice.
func (e *executable) segmented(op compute.Primitive) func(*block) {
	out, x, y := e.operand(op.Out), e.operand(op.A), e.operand(op.B)
	_, maskStride := e.shape(op.Mask)
	return func(b *block) {
		outs, xs, ys := e.values(b, &out), e.values(b, &x), e.values(b, &y)
		var masks []uint32
		if op.Mask != 0 {
			masks = b.uint32s(op.Mask)
		}
		first := 0
		for s, size := range op.Segments {
			seg := segment{first: first, end: first + size, rows: len(b.rows), masks: masks, maskStride: maskStride}
			switch op.Function {
			case compute.OpSegmentSum:
				seg.sum(out.column(outs, s), &x, xs)
			case compute.OpSegmentMax:
				seg.max(out.column(outs, s), &x, xs)
			case compute.OpArgMax:
				seg.argMax(out.column(outs, s), &x, xs)
			case compute.OpPick:
				seg.pick(out.column(outs, s), &x, xs, y.column(ys, s))
			case compute.OpRepeat:
				seg.repeat(&out, outs, x.column(xs, s))
			case compute.OpScatter:
				seg.scatter(&out, outs, x.column(xs, s), y.column(ys, s))
			}
			first += size
		}
	}
}

// segment is one segment of every row in a block.
type segment struct {
	first, end, rows int
	masks            []uint32 // nil allows every place
	maskStride       int
}

func (s *segment) allows(i, j int) bool {
	return s.masks == nil || s.masks[i*s.maskStride+j>>5]>>(j&31)&1 != 0
}

func (s *segment) sum(out strided, x *operand, values []float32) {
	for i := range s.rows {
		row, sum := x.row(values, i), float32(0)
		for j := s.first; j < s.end; j++ {
			sum += keepIf(s.allows(i, j), row.at(j))
		}
		out.set(i, sum)
	}
}

func (s *segment) max(out strided, x *operand, values []float32) {
	for i := range s.rows {
		row, highest := x.row(values, i), float32(math.Inf(-1))
		for j := s.first; j < s.end; j++ {
			if s.allows(i, j) {
				highest = max(highest, row.at(j))
			}
		}
		out.set(i, highest)
	}
}

func (s *segment) argMax(out strided, x *operand, values []float32) {
	for i := range s.rows {
		row, best := x.row(values, i), -1
		for j := s.first; j < s.end; j++ {
			if s.allows(i, j) && (best < 0 || row.at(j) > row.at(best)) {
				best = j
			}
		}
		out.set(i, float32(max(best-s.first, 0)))
	}
}

func (s *segment) pick(out strided, x *operand, values []float32, places strided) {
	for i := range s.rows {
		out.set(i, x.row(values, i).at(s.first+int(places.at(i))))
	}
}

func (s *segment) repeat(out *operand, outs []float32, x strided) {
	for i := range s.rows {
		row, v := outs[i*out.rowStep:], x.at(i)
		for j := s.first; j < s.end; j++ {
			row[j] = keepIf(s.allows(i, j), v)
		}
	}
}

func (s *segment) scatter(out *operand, outs []float32, x, places strided) {
	for i := range s.rows {
		row := outs[i*out.rowStep:][s.first:s.end]
		clear(row)
		row[int(places.at(i))] = x.at(i)
	}
}
