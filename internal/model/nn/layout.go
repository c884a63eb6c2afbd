package nn

import (
	"fmt"
	"math"
	"slices"

	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/lib/safetensors"
)

// Layout places named matrices in one flat buffer. Gradients and the optimiser's state are
// laid out the same way. Padding is zero, gets no gradient, and is never stored.
type Layout struct {
	Size  int
	parts []part
}

type part struct {
	name   string
	shape  []int
	matrix compute.Matrix
}

// Split gives the layouts of a flat buffer's values before a place, and of those from there on.
func (l *Layout) Split(at int) (before, after Layout) {
	before.Size, after.Size = at, l.Size-at
	for _, p := range l.parts {
		if p.matrix.Offset < at {
			before.parts = append(before.parts, p)
			continue
		}
		p.matrix.Offset -= at
		after.parts = append(after.parts, p)
	}
	return before, after
}

// Clone gives a layout that can grow without changing this one.
func (l *Layout) Clone() Layout { return Layout{l.Size, slices.Clone(l.parts)} }

// Vector adds a single row.
func (l *Layout) Vector(name string, length int) compute.Matrix { return l.add(vector(name, length)) }

// add follows a matrix with rows of zeros, up to a padded number of rows.
func (l *Layout) add(t tensor) compute.Matrix {
	p := part{name: t.name, matrix: compute.Matrix{Offset: l.Size, Rows: t.rows, Columns: t.columns}}
	rows := compute.Pad(t.rows)
	p.shape = []int{t.rows, t.columns}
	if t.isVector {
		rows, p.shape = 1, p.shape[1:]
	}
	if size := rows * p.matrix.Stride(); size > 0 {
		l.Size += size
		l.parts = append(l.parts, p)
	}
	return p.matrix
}

// Matrices lists all that the layout has placed.
func (l *Layout) Matrices() (all []compute.Matrix) {
	for _, p := range l.parts {
		all = append(all, p.matrix)
	}
	return all
}

// Export adds each matrix of flat to a file, under the prefix and its name.
func (l *Layout) Export(file *safetensors.File, prefix string, flat []float32) {
	for _, p := range l.parts {
		values := make([]float32, 0, p.matrix.Rows*p.matrix.Columns)
		for r := range p.matrix.Rows {
			values = append(values, Row(flat, p.matrix, r)...)
		}
		safetensors.Put(file, prefix+p.name, values, p.shape...)
	}
}

// Import fills flat with what Export stored.
func (l *Layout) Import(file *safetensors.File, prefix string, flat []float32) error {
	for _, p := range l.parts {
		values, err := safetensors.Get[float32](file, prefix+p.name, p.shape...)
		if err != nil {
			return err
		}
		for _, v := range values {
			if !(math.Abs(float64(v)) <= math.MaxFloat32) {
				return fmt.Errorf("tensor %q holds %v", prefix+p.name, v)
			}
		}
		for r := range p.matrix.Rows {
			copy(Row(flat, p.matrix, r), values[r*p.matrix.Columns:])
		}
	}
	return nil
}

// Row is one row of a matrix, without its padding.
func Row(flat []float32, m compute.Matrix, r int) []float32 {
	return flat[m.Offset+r*m.Stride():][:m.Columns]
}
