package vulkan

import (
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/graph"
	"github.com/surefoot-rl/surefoot/internal/model/nn"
	"github.com/surefoot-rl/surefoot/internal/testutil"
	"github.com/surefoot-rl/surefoot/internal/testutil/graphtest"
)

func agreeOnAll(t *testing.T, d *Device, rows ...int) {
	for _, name := range slices.Sorted(maps.Keys(graphtest.Programs)) {
		t.Run(name, func(t *testing.T) {
			for _, n := range rows {
				agree(t, d, n, graphtest.Programs[name])
			}
		})
	}
}

func TestEachOperationAgreesWithTheCPU(t *testing.T) {
	testutil.Heavy(t)
	d := open(t, "sync")
	agreeOnAll(t, d, 1, 523)

	t.Run("on one row past a tile", func(t *testing.T) {
		testutil.Slow(t)
		agreeOnAll(t, d, 65)
	})

	t.Run("in slices and short submissions", func(t *testing.T) {
		d.scratchWords, d.submissionWork = 4000, 3*callWork
		before := d.submitted
		agree(t, d, 131, graphtest.Programs["memory of sets"])
		if d.submitted-before < 100 {
			t.Errorf("there were only %d submissions", d.submitted-before)
		}
		agreeOnAll(t, d, 71)
	})

	t.Run("in large tiles", func(t *testing.T) {
		d.tuning = defaultTuning
		d.fullGPU = 1
		agree(t, d, 131, graphtest.Scored(graphtest.Dense(130, 135)))
		agree(t, d, 70, graphtest.Scored(graphtest.Dense(67, 65)))
		for _, tile := range []tile{largeTile, mediumTile, smallTile, narrowTile} {
			for _, form := range []form{straight, bTransposed, overRows} {
				if _, used := d.pipelines[shader{"product", tile, form, fromMatrix}]; !used {
					t.Errorf("no test has used tile %v in form %d", tile, form)
				}
			}
		}
	})
}

// faint is a layer whose gradient is as small as one over many rows, which float16 could not hold.
func faint(r *graphtest.Rig) *compute.Program {
	r.Score(graphtest.Dense(70, 66)(r).Scale(1e-4))
	return r.Program()
}

func TestHalfPrecisionIsNearTheCPU(t *testing.T) {
	d := openWith(t, "sync", Options{Half: HalfIfRight})
	d.fullGPU = 1
	if !d.half() {
		t.Skip("this driver has no cooperative matrices")
	}
	agree(t, d, 131, graphtest.Scored(graphtest.Dense(130, 135)))
	encoder := nn.Encoder{SetHeads: 4, Memory: 50}
	mlp := nn.MLP{Hidden: []int{19}, Activation: compute.Tanh}
	agree(t, d, 201, graphtest.Scored(graphtest.Networks(graphtest.WithSets(graphtest.Mixed), encoder, 3, mlp)))
	agree(t, d, 300, faint)
	agree(t, d, 67, graphtest.Scored(graphtest.Dense(67, 65)))
	for _, tile := range []tile{largeTile, mediumTile} {
		for _, form := range []form{straight, bTransposed, overRows} {
			if _, used := d.pipelines[shader{halfProduct, tile, form, fromMatrix}]; !used {
				t.Errorf("no test has used tile %v in form %d", tile, form)
			}
		}
	}
	if open(t, "").half() {
		t.Error("it was not asked for")
	}
}

func TestNoShaderLeavesItsBuffers(t *testing.T) {
	testutil.Slow(t)
	agreeOnAll(t, open(t, "bounds"), 67)
}

func TestAGridThatIsTooLongIsFolded(t *testing.T) {
	d, n := open(t, ""), 256*maxGrid+1000
	from, to := d.Floats(n), d.Floats(n)
	got := make([]float32, 2)
	from.Write(n-2, []float32{2, 4})
	polyak := compute.Polyak{To: to, From: from, Tau: 0.5}
	executable, err := d.Compile(&compute.Program{Updates: []compute.UpdateOp{polyak}})
	must(t, err)
	must(t, executable.Run(0, 0))
	to.Read(n-2, got)
	if !slices.Equal(got, []float32{1, 2}) {
		t.Errorf("the last values are %v", got)
	}
}

func TestAResultDependsOnNoEarlierRun(t *testing.T) {
	d, build := open(t, ""), graphtest.Programs["memory of sets"]
	first := run(t, d, 300, build)
	run(t, d, 900, build)
	if !reflect.DeepEqual(first, run(t, d, 300, build)) {
		t.Error("the same rows gave other bits")
	}
}

func TestAStepThatIsNotFiniteIsNeverTaken(t *testing.T) {
	d := open(t, "sync")
	for _, d.scratchWords = range []int{defaultTuning.scratchWords, 8000} {
		for _, bad := range []float64{math.NaN(), math.Inf(-1), 1e19, 1e30} {
			for _, weight := range []float64{1, 0} { // with 0, only the loss may show it
				t.Run(fmt.Sprint(d.scratchWords, bad, weight), func(t *testing.T) {
					spoil := func(targets compute.Floats) { targets.Write(skipped+1, []float32{float32(4 * bad)}) }
					got := run(t, d, 70, graphtest.Descent("adam", 0.5, weight, spoil))
					if stats := got["stats"]; stats[compute.SkippedStat] != 2 || stats[compute.AppliedStat] != 0 {
						t.Errorf("the statistics are %v", stats)
					}
					state := slices.Concat(got["weights"], got["mean"], got["square"])
					if slices.ContainsFunc(state, func(v float32) bool { return v != 0 }) {
						t.Error("the weights or the optimiser changed")
					}
				})
			}
		}
	}
}

func TestNaNGoesThroughEveryActivation(t *testing.T) {
	d := open(t, "")
	for i := range 4 {
		mlp := nn.MLP{Hidden: []int{2}, Activation: []compute.Activation{compute.Tanh, compute.ReLU}[i%2], LayerNorm: i > 1}
		got := run(t, d, 1, graphtest.Scored(func(r *graphtest.Rig) *graph.Value {
			b := nn.NewBuilder(nn.Sizes{Action: 1})
			b.Output("out", b.MLP("net", b.Node(nn.Node{Op: nn.Action, Width: 1}), mlp, 1))
			pass := r.Network(b.Graph, compute.Inputs{}, 1).Apply(r.Params, nil)
			return pass.WithAction(graph.Const(math.NaN())).Output("out").Clip(-1, 1).ReLU().Tanh().Exp().Log()
		}))
		if v := got["result"][skipped]; !math.IsNaN(float64(v)) {
			t.Errorf("%+v turns NaN into %v", mlp, v)
		}
	}
}
