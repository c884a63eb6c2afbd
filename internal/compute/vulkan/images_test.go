package vulkan

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"testing"

	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/model/nn"
	"github.com/surefoot-rl/surefoot/internal/testutil"
	"github.com/surefoot-rl/surefoot/internal/testutil/graphtest"
)

func TestEveryShapeOfWindowAgreesWithTheCPU(t *testing.T) {
	testutil.Heavy(t)
	d := open(t, "sync")
	for size := 1; size <= 4; size++ {
		for stride := 1; stride <= size; stride++ {
			t.Run(fmt.Sprint(size, " by ", stride), func(t *testing.T) {
				w := compute.Window{Height: 3, Width: 8, Channels: 16, Size: size, Stride: stride}
				agree(t, d, 3, graphtest.Sliding(w, 0))
				for ; w.Padding <= size/2; w.Padding++ {
					agree(t, d, 3, graphtest.Sliding(w, 16))
				}
			})
		}
	}
	agree(t, d, 2, graphtest.Sliding(compute.Window{Height: 17, Width: 18, Channels: 16, Size: 16, Stride: 1}, 0))
}

func agreeOnImages(t *testing.T, d *Device, rows int) {
	for _, name := range slices.Sorted(maps.Keys(graphtest.ImageCases)) {
		t.Run(name, func(t *testing.T) { agree(t, d, rows, graphtest.Scored(graphtest.ImageCases[name])) })
	}
}

// agreeInTile has every pass of a convolution use a tile.
func agreeInTile(t *testing.T, d *Device, name string, tile tile) {
	t.Helper()
	d.fullGPU = 1
	w := compute.Window{Height: 7, Width: 6, Channels: tile.columns, Size: 3, Stride: 2, Padding: 1}
	agree(t, d, 13, graphtest.Sliding(w, tile.columns))
	for _, form := range []form{straight, bTransposed, overRows} {
		if _, used := d.pipelines[shader{name, tile, form, fromPatches}]; !used {
			t.Errorf("no convolution has used tile %v in form %d", tile, form)
		}
	}
}

func TestImageNetworksAgreeWithTheCPU(t *testing.T) {
	testutil.Heavy(t)
	d := open(t, "sync")
	agreeOnImages(t, d, 7)

	t.Run("in slices, with the same bits each time", func(t *testing.T) {
		build := graphtest.Scored(graphtest.ImageCases["impala"])
		d.scratchWords = 100_000
		agree(t, d, 7, build)
		if !reflect.DeepEqual(run(t, d, 7, build), run(t, d, 7, build)) {
			t.Error("the same rows gave other bits")
		}
	})

	t.Run("in large tiles", func(t *testing.T) {
		testutil.Slow(t)
		d.tuning = defaultTuning
		for _, tile := range []tile{tallTile, mediumTile, largeTile} {
			agreeInTile(t, d, "product", tile)
		}
	})
}

func TestHalfPrecisionConvolutionsAreNearTheCPU(t *testing.T) {
	d := openWith(t, "sync", Options{Half: HalfIfRight})
	if !d.half() {
		t.Skip("this driver has no cooperative matrices")
	}
	agreeInTile(t, d, halfProduct, mediumTile)
	agreeInTile(t, d, halfProduct, largeTile)
}

func TestNoImageShaderLeavesItsBuffers(t *testing.T) {
	testutil.Slow(t)
	agreeOnImages(t, open(t, "bounds"), 3)
}

// These are only planned, since a software driver would take minutes over them.
func TestAnyBatchOfImagesIsCutToFitTheDriver(t *testing.T) {
	d := open(t, "")
	for _, image := range []compute.Image{{Height: 84, Width: 84, Channels: 4}, {Height: 19, Width: 200, Channels: 1}} {
		for _, network := range []string{nn.Small, nn.Nature, nn.Impala} {
			learning, valuing := graphtest.New(d, 1), graphtest.New(d, 1)
			build := graphtest.Images(compute.Inputs{}, network, false, 0, image)
			learning.Score(build(learning))
			valuing.Store(build(valuing), d.Floats(3))
			for _, program := range []*compute.Program{learning.Graph.Program(), valuing.Graph.Program()} {
				compiled, err := d.Compile(program)
				must(t, err)
				rows := compiled.(*executable).sliceRows
				p, err := d.plan(program, capacity(rows))
				must(t, err)
				words := max(p.used[&d.scratch], p.used[&d.parts])
				tooLong := slices.ContainsFunc(p.calls, func(c call) bool { return slices.Max(c.groups[:]) > maxGrid })
				if rows < 16 || words > d.maxBufferWords || tooLong {
					t.Errorf("%s on %v takes %d rows in %d words; a grid is too long: %v", network, image, rows, words, tooLong)
				}
			}
		}
	}
}
