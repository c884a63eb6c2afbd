package model

import (
	"fmt"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/model/nn"
	"github.com/surefoot-rl/surefoot/internal/model/preprocess"
)

// A convolution or a resize does much with few weights. These limits keep a small file from asking for much
// memory or time by them.

// inputAllowance is the most that the inputCost of a file's groups may add up to.
func inputAllowance(fileValues float64) float64 { return 16*fileValues + 1<<21 }

// inputCost counts the values that are laid out, or worked through, to read an observation. It leaves out
// a pass over the bytes of a raw image, which the game has made already.
func (d Design) inputCost() float64 {
	sizes := d.inputSizes()
	cost := float64(sizes.Floats + sizes.Categories)
	for i, im := range d.Images {
		f, prepared := d.Observation[im.Field], sizes.Images[i]
		old, planes := preprocess.AxesOf(f.Shape, im.ChannelsFirst), float64(prepared.Channels/im.Stack)
		cost += float64(prepared.Size()+old.Height) + planes*float64(im.Height)*float64(old.Width)
		if f.Kind != env.KindImage {
			cost += max(float64(f.Size()), planes*float64(old.Height*old.Width))
		}
	}
	return cost
}

func (d Design) largeInputError() error {
	return fmt.Errorf("group %q has an observation that is too large for a network with so few weights", d.Name)
}

// checkWindows bounds the work of the nodes that have one, and the room for their borders and taps.
func checkWindows(g nn.Graph, outputs []string, cost nn.Cost) error {
	room := 0.0
	for i, needed := range g.Needed(outputs...) {
		switch w := g.Nodes[i].Window; {
		case needed && g.Nodes[i].Op == nn.Conv:
			height, width := w.Reach()
			room += float64(height) * float64(width) * float64(w.Channels)
		case needed && g.Nodes[i].Op == nn.MaxPool:
			room += float64(w.Positions()) * float64(w.Size*w.Size)
		}
	}
	switch {
	case room > 32*cost.Weights+1<<20:
		return fmt.Errorf("its windows cover %.0f values, which is too many for %.0f weights", room, cost.Weights)
	case cost.Products > 4096*cost.Weights:
		return fmt.Errorf("it takes %.0f products, which is too many for %.0f weights", cost.Products, cost.Weights)
	}
	return nil
}
