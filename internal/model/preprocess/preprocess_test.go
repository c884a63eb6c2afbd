package preprocess

import (
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/surefoot-rl/surefoot/env"
)

func groupOf(fields ...env.Field) env.Group {
	return env.Group{Name: "g", Observation: fields, Action: []env.Head{env.Discrete("a", 2)}}
}

func channelsFirst(f env.Field) env.Field {
	f.ChannelsFirst = true
	return f
}

func TestChoosesWhatLooksLikeAnImage(t *testing.T) {
	for name, c := range map[string]struct {
		field env.Field
		want  []int // height, width, channels
	}{
		"a camera":         {env.Image("x", 64, 64, 3), []int{64, 64, 3}},
		"a large camera":   {env.Image("x", 240, 320, 3), []int{73, 97, 3}},
		"stacked frames":   {channelsFirst(env.Image("x", 4, 84, 84)), []int{84, 84, 4}},
		"stacked colour":   {env.Field{Name: "x", Kind: env.KindImage, Shape: []int{2, 40, 50, 3}}, []int{40, 50, 6}},
		"flags":            {env.Floats("x", 10, 10, 4).Within(0, 1), []int{10, 10, 4}},
		"flags, first":     {env.Floats("x", 4, 10, 10).Within(0, 1), []int{10, 10, 4}},
		"chess":            {env.Floats("x", 8, 8, 111).Within(0, 1), []int{8, 8, 111}},
		"connect four":     {env.Floats("x", 6, 7, 2).Within(0, 1), []int{6, 7, 2}},
		"codes":            {env.Categories("x", 3, 6, 7), []int{6, 7, 3}},
		"shades":           {env.Floats("x", 48, 48).Within(0, 255), []int{48, 48, 1}},
		"an oblong board":  {env.Floats("x", 6, 7, 12).Within(0, 1), []int{6, 7, 12}},
		"oblong, first":    {env.Floats("x", 12, 6, 7).Within(0, 1), []int{6, 7, 12}},
		"a strip":          {env.Floats("x", 3, 32, 200).Within(0, 255), []int{32, 200, 3}},
		"a matrix":         {env.Floats("x", 100, 100).Within(0, 1), []int{100, 100, 1}},
		"a wide table":     {env.Floats("x", 32, 512).Within(0, 1), nil},
		"a tiny board":     {env.Floats("x", 3, 3, 2).Within(0, 1), nil},
		"a table":          {env.Floats("x", 8, 6).Within(0, 1), nil},
		"unbounded":        {env.Floats("x", 10, 10, 4), nil},
		"too many classes": {env.Categories("x", 1000, 9, 9), nil},
	} {
		g := groupOf(c.field)
		images := Choose(g, Options{Stack: 1, Grids: true})
		var got []int
		for _, place := range Layout(g, images) {
			got = []int{place.Height, place.Width, place.Channels}
		}
		if err := Check(g, images); err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v; %v", name, got, c.want, err)
		}
	}
}

// pushed gives the network's images after each observation of one image.
func pushed(f env.Field, o Options, observations ...[]byte) (all [][]byte) {
	g := groupOf(f)
	p := New(g, Choose(g, o))
	frames, obs := make([]byte, p.FrameBytes), make([]float32, f.Size())
	for _, bytes := range observations {
		copy(f.Pixels(obs), bytes)
		p.Push(frames, obs, &Scratch{})
		all = append(all, slices.Clone(frames[:p.Sources[0].To.Size()]))
	}
	return all
}

func TestPreparesAsDefined(t *testing.T) {
	colour := []byte{255, 0, 0, 10, 20, 30}
	for name, c := range map[string]struct{ got, want [][]byte }{
		"planes": {pushed(env.Image("x", 1, 2, 3), Options{Stack: 1}, colour), [][]byte{{255, 10, 0, 20, 0, 30}}},
		"grey":   {pushed(env.Image("x", 1, 2, 3), Options{Stack: 1, Grey: true}, colour), [][]byte{{77, 18}}},
		"grey, channels first": {
			pushed(channelsFirst(env.Image("x", 3, 1, 2)), Options{Stack: 1, Grey: true}, []byte{255, 10, 0, 20, 0, 30}),
			[][]byte{{77, 18}},
		},
		"shrunk": {
			pushed(env.Image("x", 2, 3, 1), Options{Stack: 1, Size: []int{1, 2}}, []byte{0, 30, 90, 6, 30, 91}),
			[][]byte{{12, 70}},
		},
		"enlarged": {
			pushed(env.Image("x", 1, 2, 1), Options{Stack: 1, Size: []int{1, 3}}, []byte{10, 21}), [][]byte{{10, 16, 21}},
		},
		"stacked": {
			pushed(env.Image("x", 1, 1, 1), Options{Stack: 3}, []byte{1}, []byte{2}, []byte{3}, []byte{4}),
			[][]byte{{0, 0, 1}, {0, 1, 2}, {1, 2, 3}, {2, 3, 4}},
		},
		"deflickered": {
			pushed(env.Image("x", 1, 1, 1), Options{Stack: 2, Deflicker: true}, []byte{9}, []byte{2}, []byte{1}),
			[][]byte{{0, 9}, {9, 9}, {9, 2}},
		},
	} {
		if !reflect.DeepEqual(c.got, c.want) {
			t.Errorf("%s: got %v, want %v", name, c.got, c.want)
		}
	}
}

func TestGridsAreTakenOutOfTheObservation(t *testing.T) {
	g := groupOf(env.Floats("a"), env.Categories("board", 2, 1, 2), env.Floats("b"), env.Floats("heat", 1, 3).Within(0, 2))
	p := New(g, []Image{{Field: 1, Height: 1, Width: 2, Stack: 1}, {Field: 3, Height: 1, Width: 3, Stack: 1}})
	obs, frames := []float32{7, 1, 0, 8, -1, 1, 5}, make([]byte, p.FrameBytes)
	p.Push(frames, obs, &Scratch{})
	if want := []byte{0, 255, 255, 0, 0, 128, 255, 0}; !slices.Equal(frames, want) {
		t.Errorf("the frames are %v, want %v", frames, want)
	}
	if rest := p.Rest(obs, &Scratch{}); !slices.Equal(rest, []float32{7, 8}) {
		t.Errorf("the rest is %v", rest)
	}
	obs[5] = float32(math.NaN())
	if at := p.Unusable(obs); at != 5 {
		t.Errorf("the NaN was found at %d", at)
	}
}
