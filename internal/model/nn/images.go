package nn

import (
	"fmt"

	"github.com/surefoot-rl/surefoot/internal/compute"
)

// The networks that turn an image into features.
const (
	// Small suits the image's size. For 84 by 84 it is that of Mnih et al. (2013).
	Small = "small"
	// Nature is that of Mnih et al. (2015).
	Nature = "nature"
	// Impala is the residual network of Espeholt et al. (2018).
	Impala = "impala"
	// Flat has no layers: each byte is a feature.
	Flat = "none"
)

// Images adds a network for each of the observation's images. Its features then go wherever the floats do,
// so every encoder shares it. With layerNorm, each layer but Impala's convolutions is normalised over all its values.
func (b *Builder) Images(name, network string, layerNorm bool) {
	features := []int{b.floats}
	for i, image := range b.sizes.Images {
		t := &trunk{
			Builder: b, name: fmt.Sprintf("%s.image.%d", name, i), layerNorm: layerNorm,
			height: image.Height, width: image.Width, channels: image.Channels,
		}
		t.last = b.Node(Node{Op: Image, Image: i, Width: image.Size()})
		switch network {
		case Small:
			t.small()
		case Nature:
			t.nature()
		case Impala:
			t.impala()
		}
		features = append(features, t.last)
	}
	if len(b.sizes.Images) > 0 {
		b.floats = b.Concat(features...)
	}
}

// trunk builds the network for one image.
type trunk struct {
	*Builder
	name      string
	layerNorm bool
	layers    int
	// last is the latest node, and the rest are the shape of its feature map.
	last, height, width, channels int
}

func (t *trunk) small() {
	switch side := min(t.height, t.width); {
	case side >= 48:
		t.convolveAndActivate(16, 8, 4)
		t.convolveAndActivate(32, 4, 2)
		t.dense(256)
	case side >= 20:
		t.convolveAndActivate(16, 4, 2)
		t.convolveAndActivate(32, 4, 2)
		t.dense(256)
	default:
		t.convolveAndActivate(16, 3, 1)
		t.dense(128)
	}
}

func (t *trunk) nature() {
	t.convolveAndActivate(32, 8, 4)
	t.convolveAndActivate(64, 4, 2)
	t.convolveAndActivate(64, 3, 1)
	t.dense(512)
}

func (t *trunk) impala() {
	same := compute.Window{Size: 3, Stride: 1, Padding: 1}
	for _, channels := range []int{16, 32, 32} {
		t.slide(Conv, channels, same)
		t.slide(MaxPool, channels, compute.Window{Size: 3, Stride: 2})
		for range 2 {
			shortcut := t.last
			for range 2 {
				t.keepWidth(Node{Op: ReLU})
				t.slide(Conv, channels, same)
			}
			t.keepWidth(Node{Op: Add}, shortcut)
		}
	}
	t.keepWidth(Node{Op: ReLU})
	t.dense(256)
}

func (t *trunk) convolveAndActivate(channels, size, stride int) {
	t.slide(Conv, channels, compute.Window{Size: size, Stride: stride})
	t.activate()
}

func (t *trunk) slide(op Op, channels int, w compute.Window) {
	w.Height, w.Width, w.Channels = t.height, t.width, t.channels
	n := Node{Op: op, Width: w.Positions() * channels, Window: w}
	if op == Conv {
		n.Name = t.nextName()
	}
	t.last = t.Node(n, t.last)
	t.height, t.width = w.Places()
	t.channels = channels
}

func (t *trunk) dense(width int) {
	t.last = t.Node(Node{Op: Linear, Name: t.nextName(), Width: width}, t.last)
	t.activate()
}

func (t *trunk) activate() {
	if t.layerNorm {
		t.keepWidth(Node{Op: LayerNorm, Name: t.Nodes[t.last].Name + ".norm"})
	}
	t.keepWidth(Node{Op: ReLU})
}

// keepWidth adds a node that reads the last one, and is as wide.
func (t *trunk) keepWidth(n Node, others ...int) {
	n.Width = t.Nodes[t.last].Width
	t.last = t.Node(n, append(others, t.last)...)
}

func (t *trunk) nextName() string {
	t.layers++
	return fmt.Sprintf("%s.%d", t.name, t.layers-1)
}
