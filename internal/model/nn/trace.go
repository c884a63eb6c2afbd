package nn

import (
	"fmt"
	"math"
	"slices"

	"github.com/surefoot-rl/surefoot/internal/compute"
)

// Wild is a size that no number in a sound pass comes near. The product of two such numbers is
// about the largest gradient whose square a float32 holds.
const Wild = 1e9

// Network is a network as a program uses it, with its name for messages.
type Network struct {
	Name   string
	Layers MLP
	Params compute.Floats
}

// Blame is where a program's numbers went wrong.
type Blame struct {
	// Stage is the first that gave a number that is not finite, or if none did, the one that gave
	// the largest. Size is that number without its sign, and Row is the row of the data that it came from.
	Stage string
	Size  float32
	Row   int
	// Onset is the first stage at which that row's numbers were wild, if that is an earlier one.
	Onset string
	// WildRows are those in which any number was wild or not finite, and always include Row.
	// Tried is how many rows there were.
	WildRows []int
	Tried    int
}

// Widespread reports whether most rows went wrong, so that no few of them are the cause.
func (b Blame) Widespread() bool { return 2*len(b.WildRows) > b.Tried }

// Trace runs some of a program's rows again, without its closing operations, and looks at what
// each operation gave. The data buffers hold dataRows rows. It is slow, and changes no weight.
func Trace(device compute.Device, p *compute.Program, networks []Network, first, rows, dataRows int) (Blame, error) {
	probe := compute.Program{Rows: slices.Clone(p.Rows), Order: p.Order, SequenceLength: p.SequenceLength, Gradient: p.Gradient, Widths: slices.Clone(p.Widths)}
	var stages []string
	var sizes []compute.Floats
	for i := range p.Rows {
		if stage, result := expose(&probe, i, networks); result != 0 {
			stages, sizes = append(stages, stage), append(sizes, device.Floats(dataRows))
			probe.Rows = append(probe.Rows, compute.MaxAbs{From: result, To: sizes[len(sizes)-1]})
		}
	}
	routine, err := device.Compile(&probe)
	if err == nil {
		err = routine.Run(first, rows)
	}
	if err != nil {
		return Blame{}, err
	}

	blame, onsets := Blame{Size: -1, Tried: rows}, make([]string, dataRows)
	used := rowsUsed(p, first, rows)
	for i, stage := range stages {
		size := compute.Contents(sizes[i])
		for _, row := range used {
			if onsets[row] == "" && !(size[row] < Wild) {
				onsets[row] = stage
			}
			if blame.Size <= math.MaxFloat32 && !(size[row] <= blame.Size) {
				blame.Stage, blame.Size, blame.Row = stage, size[row], int(row)
			}
		}
	}
	if onsets[blame.Row] != blame.Stage {
		blame.Onset = onsets[blame.Row]
	}
	for row, onset := range onsets {
		if onset != "" || row == blame.Row {
			blame.WildRows = append(blame.WildRows, row)
		}
	}
	return blame, nil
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

// expose names the result of a program's operation, which is none if it is not worth looking at.
// It has a loss keep each row's own.
func expose(p *compute.Program, at int, networks []Network) (string, compute.Tensor) {
	layer := func(op compute.Dense) string {
		for _, net := range networks {
			if i := slices.Index(net.Layers, op.Layer); i >= 0 && net.Params == op.Params {
				return fmt.Sprintf("layer %d of %d in the %s", i+1, len(net.Layers), net.Name)
			}
		}
		return "the layer that leads to a set or to memory"
	}
	switch op := p.Rows[at].(type) {
	case compute.Encode:
		return "the input to layer 1", op.Floats
	case compute.Dense:
		return "the output of " + layer(op), op.Out
	case compute.AttentionPool:
		return "the summary of a set", op.Out
	case compute.GRU:
		return "the memory", op.Out
	case compute.TanhNormal:
		return "the log-probability of the policy's action", op.LogProb
	case compute.PolicyLoss:
		op.Loss = p.NewTensor(1)
		p.Rows[at] = op
		return "the policy's loss, after its last layer", op.Loss
	case compute.ValueLoss:
		op.Loss = p.NewTensor(1)
		p.Rows[at] = op
		return "the critic's loss, after its last layer", op.Loss
	case compute.DenseGradient:
		return "the gradient at " + layer(op.Dense), op.OutGrad
	}
	return "", 0
}
