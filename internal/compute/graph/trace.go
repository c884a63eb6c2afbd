package graph

import (
	"math"

	"github.com/surefoot-rl/surefoot/internal/compute"
)

// Huge is a size that no number in a sound pass comes near. The product of two such numbers is
// about the largest gradient whose square a float32 holds.
const Huge = 1e9

// Blame is where a graph's numbers went wrong.
type Blame struct {
	// Stage is the first named value that held a number that is not finite, or if none did, the one that held
	// the largest. Size is that number without its sign, and Row is the row of the data that it came from.
	Stage string
	Size  float32
	Row   int
	// Onset is the first stage at which that row's numbers were huge, if that is an earlier one.
	Onset string
	// HugeRows are those in which any number was huge or not finite, and always include Row.
	// Tried is how many rows there were.
	HugeRows []int
	Tried    int
}

// Widespread reports whether most rows went wrong, so that no few of them are the cause.
func (b Blame) Widespread() bool { return 2*len(b.HugeRows) > b.Tried }

// stage is a value that a trace watches, with the size of its largest number in each row.
type stage struct {
	name  string
	sizes compute.Floats
}

// Trace runs some rows of a graph again, and looks at each named value and each layer's gradient. The data
// buffers hold dataRows rows. The gradient buffer, if the graph has a loss, is overwritten. Trace is slow.
func (g *Graph) Trace(device compute.Device, gradient compute.Floats, first, rows, dataRows int) (Blame, error) {
	var stages []stage
	program := g.lower(func(l *lowering, name string, x *Value) {
		watched := stage{name, device.Floats(dataRows)}
		stages = append(stages, watched)
		largest := whole(x).perChoice(compute.OpSegmentMax, x.Abs())
		l.emit(compute.Store{From: l.tensor(largest), To: watched.sizes})
	})
	program.Gradient = gradient
	program.Means = nil
	executable, err := device.Compile(program)
	if err != nil {
		return Blame{}, err
	}
	if err := executable.Run(first, rows); err != nil {
		return Blame{}, err
	}
	return blame(stages, rowsUsed(program, first, rows), dataRows), nil
}

func blame(stages []stage, rows []uint32, dataRows int) Blame {
	b := Blame{Size: -1, Tried: len(rows)}
	onsets := make([]string, dataRows)
	for _, s := range stages {
		sizes := compute.Contents(s.sizes)
		for _, row := range rows {
			if onsets[row] == "" && !(sizes[row] < Huge) {
				onsets[row] = s.name
			}
			if b.Size <= math.MaxFloat32 && !(sizes[row] <= b.Size) {
				b.Stage = s.name
				b.Size = sizes[row]
				b.Row = int(row)
			}
		}
	}
	if onsets[b.Row] != b.Stage {
		b.Onset = onsets[b.Row]
	}
	for row, onset := range onsets {
		if onset != "" || row == b.Row {
			b.HugeRows = append(b.HugeRows, row)
		}
	}
	return b
}

func rowsUsed(p *compute.Program, first, rows int) []uint32 {
	used := make([]uint32, rows)
	for i := range used {
		used[i] = uint32(first + i)
	}
	if p.Order != nil {
		p.Order.Read(first, used)
	}
	return used
}
