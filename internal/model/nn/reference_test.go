package nn_test

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/cpu"
	"github.com/surefoot-rl/surefoot/internal/compute/graph"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
	"github.com/surefoot-rl/surefoot/internal/lib/safetensors"
	"github.com/surefoot-rl/surefoot/internal/model/nn"
)

// reference is a network for images that testdata/reference.py worked out.
type reference struct {
	Network   string
	LayerNorm bool
	Image     compute.Image
	Rows      int
	Features  sketch
	Tensors   map[string]struct {
		Shape    []int
		Gradient sketch
	}
}

// sketch is the length of some values, and then their projections on random directions.
type sketch []float64

// noise is the script's.
func noise(name string, count int) []float32 {
	values, seed := make([]float32, count), crc32.ChecksumIEEE([]byte(name))
	for i := range values {
		x := uint32(i) + seed
		for range 2 {
			x = (x ^ x>>16) * 0x45d9f3b
		}
		values[i] = float32(x>>8)/(1<<23) - 1
	}
	return values
}

func (want sketch) check(t *testing.T, name string, values []float32) {
	t.Helper()
	for i := range want {
		along, got := values, 0.0
		if i > 0 {
			along = noise(fmt.Sprint("projection ", i-1), len(values))
		}
		for j, v := range values {
			got += float64(v) * float64(along[j])
		}
		if i == 0 {
			got = math.Sqrt(got)
		}
		if !(math.Abs(got-want[i]) < 2e-5*want[0]) {
			t.Errorf("%s: figure %d is %v, and PyTorch's are %v", name, i, got, want)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestNetworksForImagesAgreeWithPyTorch(t *testing.T) {
	var references []reference
	raw, err := os.ReadFile("testdata/reference.json")
	must(t, err)
	must(t, json.Unmarshal(raw, &references))
	for _, r := range references {
		for _, kernels := range kernel.Available() {
			name := fmt.Sprintf("%s/%dx%d/norm=%v/%s", r.Network, r.Image.Height, r.Image.Width, r.LayerNorm, kernels.Name)
			t.Run(name, func(t *testing.T) { r.check(t, cpu.New(kernels, nil)) })
		}
	}
}

func (r reference) weights(t *testing.T, layout *nn.Layout) []float32 {
	file, flat := safetensors.New("", 1), make([]float32, layout.Size)
	for name, tensor := range r.Tensors {
		count, scale, shift := tensor.Shape[0], 0.25, 0.0
		if len(tensor.Shape) == 2 {
			count, scale = count*tensor.Shape[1], 2/math.Sqrt(float64(count))
		}
		if strings.HasSuffix(name, ".gain") {
			shift = 1
		}
		values := noise(name, count)
		for i, v := range values {
			values[i] = float32(float64(v)*scale + shift)
		}
		safetensors.Put(file, name, values, tensor.Shape...)
	}
	must(t, layout.Import(file, "", flat))
	return flat
}

func (r reference) observation(device compute.Device) *nn.Observation {
	in := compute.Inputs{Images: []compute.Image{r.Image}}
	bytes, size := make([]byte, r.Rows*in.PixelBytes()), r.Image.Size()
	for i, v := range noise("pixels", r.Rows*size) {
		bytes[i/size*in.PixelBytes()+i%size] = byte(math.Floor(float64(v)*128) + 128)
	}
	pixels, none := device.Uint32s(0), device.Floats(0)
	compute.Fill(pixels, compute.Words(bytes))
	scale := device.Floats(in.Stats())
	scale.Write(0, []float32{1.0 / 255})
	from := compute.Observations{Inputs: in, Pixels: pixels, Raw: none, Mean: device.Floats(in.Stats()), Scale: scale}
	return nn.Observe(nn.Source{Observations: from})
}

func (r reference) check(t *testing.T, device compute.Device) {
	sizes := nn.Sizes{Images: []compute.Image{r.Image}}
	b := nn.NewBuilder(sizes)
	b.Images("body", r.Network, r.LayerNorm)
	last, _ := b.Encoder("body", nn.Encoder{})
	b.Output("features", last)
	net, width := nn.NewNetwork(b.Graph, sizes, []string{"features"}), b.Width("features")

	params, shares, features := device.Floats(0), device.Floats(0), device.Floats(r.Rows*width)
	compute.Fill(params, r.weights(t, &net.Layout))
	compute.Fill(shares, noise("loss", r.Rows*width))
	var g graph.Graph
	out := net.Apply(params, r.observation(device)).Output("features")
	g.Store(out, features)
	g.Minimize(out.Mul(graph.Load(shares, width)).Sum())
	program := g.Program()
	program.Gradient, program.Stats = device.Floats(net.Layout.Size), device.Floats(compute.StatCount)
	executable, err := device.Compile(program)
	must(t, err)
	must(t, executable.Run(0, r.Rows))

	r.Features.check(t, "the features", compute.Contents(features))
	gradients := safetensors.New("", 1)
	net.Layout.Export(gradients, "", compute.Contents(program.Gradient))
	for name, tensor := range r.Tensors {
		got, err := safetensors.Get[float32](gradients, name, tensor.Shape...)
		must(t, err)
		tensor.Gradient.check(t, name, got)
	}
}
