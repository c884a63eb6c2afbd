package model

import (
	"bytes"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/lib/safetensors"
	"github.com/surefoot-rl/surefoot/internal/model/nn"
	"github.com/surefoot-rl/surefoot/internal/model/preprocess"
)

func seeing(f env.Field, im preprocess.Image, network string) Design {
	d := Design{Activation: "relu", InputLimit: 10, Images: []preprocess.Image{im}, ImageNetwork: network}
	d.Group = env.Group{Name: "g", Observation: []env.Field{f}, Action: []env.Head{env.Continuous("turn", -1, 1)}}
	return d
}

func shades(shape ...int) env.Field {
	return env.Field{Name: "view", Kind: env.KindFloats, Shape: shape, Low: []float32{0}, High: []float32{1}}
}

// convolving has one layer of so many wide convolutions, and then pools them down to a few values.
func convolving(side, channels, count int, w compute.Window) Design {
	d := seeing(env.Image("view", side, side, channels), preprocess.Image{Height: side, Width: side, Stack: 1}, nn.Flat)
	d.Kind, d.Action = Values, []env.Head{env.Discrete("move", 2)}
	b := nn.NewBuilder(d.inputSizes())
	image := b.Node(nn.Node{Op: nn.Image, Width: side * side * channels})
	w.Height, w.Width, w.Channels = side, side, channels
	var pooled []int
	for i := range count {
		x := b.Node(nn.Node{Op: nn.Conv, Name: fmt.Sprint("conv", i), Width: 16 * w.Positions(), Window: w}, image)
		pool := compute.Window{Channels: 16, Size: 16, Stride: 16}
		pool.Height, pool.Width = w.Places()
		pooled = append(pooled, b.Node(nn.Node{Op: nn.MaxPool, Width: 16 * pool.Positions(), Window: pool}, x))
	}
	b.Output(ActorOutput, b.MLP(ActorOutput, b.Concat(pooled...), nn.MLP{}, 2))
	d.Graph = b.Graph
	return d
}

func TestASmallFileCannotAskForMuchByItsImages(t *testing.T) {
	dot := preprocess.Image{Height: 1, Width: 1, Stack: 1}
	unread := func(d Design) Design {
		d.Kind, d.Action = Values, []env.Head{env.Discrete("move", 2)}
		d.Graph = nn.Graph{Nodes: []nn.Node{{Op: nn.Linear, Name: "bias", Width: 2}}, Outputs: map[string]int{ActorOutput: 0}}
		return d
	}
	blind := unread(seeing(env.Categories("view", 1, 1<<24), dot, ""))
	blind.Images = nil
	const large = "too large for a network"
	stretched := preprocess.Image{Height: 99, Width: 1, Stack: 1}
	deep := preprocess.Image{Height: 512, Width: 512, Stack: 64}
	dense, sparse := compute.Window{Size: 16, Stride: 1, Padding: 8}, compute.Window{Size: 16, Stride: 16}
	for name, c := range map[string]struct {
		design Design
		want   string
	}{
		"floats to shrink":   {seeing(shades(4096, 4096), dot, nn.Flat), large},
		"a long side":        {seeing(env.Image("view", 1<<24, 1, 1), dot, nn.Flat), large},
		"a stretch":          {seeing(env.Image("view", 1, 1<<20, 1), stretched, nn.Flat), large},
		"planes of classes":  {unread(seeing(env.Categories("view", 1<<24, 1, 1), dot, "")), large},
		"frames never read":  {unread(seeing(env.Image("view", 1, 1, 1), deep, "")), large},
		"fields never read":  {blind, large},
		"an unknown network": {seeing(shades(2, 2), dot, "resnet"), "unknown network for images"},
		"many products":      {convolving(80, 64, 1, dense), "products, which is too many"},
		"many copies":        {convolving(511, 1, 64, sparse), "windows cover"},
	} {
		file := safetensors.New(fileKind, fileVersion)
		safetensors.Put(file, "room", make([]float32, 1000))
		var raw bytes.Buffer
		if err := errors.Join(file.Encode(designsKey, []Design{c.design}), file.Write(&raw)); err != nil {
			t.Fatal(err)
		}
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := Parse(raw.Bytes())
		runtime.ReadMemStats(&after)
		used := after.TotalAlloc - before.TotalAlloc
		if err == nil || !strings.Contains(err.Error(), c.want) || used > 1<<22 {
			t.Errorf("%s: after taking %d bytes, the error is %v; want %q", name, used, err, c.want)
		}
	}
}

func TestTheLimitsAllowWhatTrainingMakes(t *testing.T) {
	fields := []env.Field{
		env.Image("view", 1, 1, 1), env.Image("view", 1, 900, 3), env.Image("view", 210, 160, 3),
		env.Image("view", 2160, 2560, 3), shades(480, 640, 3), shades(10, 10, 10), env.Categories("view", 256, 19, 19),
	}
	for _, f := range fields {
		for _, network := range []string{nn.Small, nn.Nature, nn.Impala} {
			for _, stack := range []int{1, 16} {
				d := seeing(f, preprocess.Image{}, network)
				d.Images = preprocess.Choose(d.Group, preprocess.Options{Grids: true, Stack: stack})
				if err := d.Validate(); err != nil {
					t.Errorf("%s for %d of %s %v: %v", network, stack, f.Kind, f.Shape, err)
				}
			}
		}
	}
}

func TestGroupsShareOneAllowanceForTheirImages(t *testing.T) {
	d := seeing(env.Image("view", 1, 1<<20, 1), preprocess.Image{Height: 1, Width: 1, Stack: 1}, nn.Flat)
	var policies []*Policy
	for _, d.Name = range []string{"a", "b", "c"} {
		policies = append(policies, New(d))
	}
	for groups, fits := range map[int]bool{1: true, 3: false} {
		var raw bytes.Buffer
		file, err := NewFile(policies[:groups])
		if err := errors.Join(err, file.Write(&raw)); err != nil {
			t.Fatal(err)
		}
		_, err = Parse(raw.Bytes())
		if (err == nil) != fits || err != nil && !strings.Contains(err.Error(), "too large for a network") {
			t.Errorf("with %d groups, the error is %v", groups, err)
		}
	}
}
