// Package nn records networks and their optimisers as compute programs, over flat parameters.
package nn

import (
	"fmt"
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

// Clone gives a layout that can grow without changing this one.
func (l *Layout) Clone() Layout { return Layout{l.Size, slices.Clone(l.parts)} }

// Matrix adds a matrix, followed by rows of zeros up to a padded number of rows.
func (l *Layout) Matrix(name string, rows, columns int) compute.Matrix {
	return l.add(part{name, []int{rows, columns}, compute.Matrix{Rows: rows, Columns: columns}}, compute.Pad(rows))
}

// Vector adds a single row.
func (l *Layout) Vector(name string, length int) compute.Matrix {
	return l.add(part{name, []int{length}, compute.Matrix{Rows: 1, Columns: length}}, 1)
}

func (l *Layout) add(p part, rows int) compute.Matrix {
	p.matrix.Offset = l.Size
	if size := rows * p.matrix.Stride(); size > 0 {
		l.Size += size
		l.parts = append(l.parts, p)
	}
	return p.matrix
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
			if v-v != 0 {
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
