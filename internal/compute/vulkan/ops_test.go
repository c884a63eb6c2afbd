package vulkan

import (
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/model/nn"
	"github.com/surefoot-rl/surefoot/internal/testutil"
)

var (
	// Every value of an observation is 0, 1 or 2, which any count, category or float may be.
	floatsOnly = compute.Inputs{Size: 3, Floats: []int{0, 1, 2}}
	codesOnly  = compute.Inputs{Size: 2, Categories: []compute.Category{{At: 0}, {At: 1, Shift: 3}}, Classes: 6}
	mixed      = compute.Inputs{Size: 3, Floats: []int{0, 2}, Categories: []compute.Category{{At: 1}}, Classes: 3}
)

func withSets(in compute.Inputs) compute.Inputs {
	category := []compute.Category{{}}
	in.Sets = []compute.Set{
		{At: in.Size, MaxElements: 3, StatsAt: 16, Element: compute.Inputs{Size: 3, Floats: []int{1, 2}, Categories: category, Classes: 3}},
		{At: in.Size + 10, MaxElements: 2, StatsAt: 32, Element: compute.Inputs{Size: 1, Categories: category, Classes: 3}},
	}
	in.Size += 13
	return in
}

func dense(inputs, outputs int, activation, below compute.Activation, frozen bool) func(*rig) {
	return func(r *rig) {
		layer := nn.NewMLP(&r.layout, "", nn.InputSize{Floats: inputs}, nil, outputs, "")[0]
		layer.Activation = activation
		r.weigh(matricesOf(layer)...)
		op := compute.Dense{Params: r.params, Layer: layer, In: r.tensor(inputs), Out: r.NewTensor(outputs)}
		back := compute.DenseGradient{Dense: op, OutGrad: r.tensor(outputs), InGrad: r.NewTensor(inputs), Below: below, Frozen: frozen}
		r.add(op, back)
		r.show("out", op.Out)
		r.show("the input's gradient", back.InGrad)
	}
}

// body is an encoding, look-ups, sets and memory, forward and back, under one layer.
func body(in compute.Inputs, heads, memory, window int) func(*rig) {
	return func(r *rig) {
		b := nn.NewEncoder(&r.layout, "", in, heads, memory, compute.Tanh)
		net := nn.NewMLP(&r.layout, "", b.OutputSize(), []int{19}, 1, compute.Tanh)
		matrices := append(matricesOf(net[0], net[1], b.Gates), b.Recurrent)
		for _, set := range b.Sets {
			matrices = append(append(matrices, matricesOf(set.Context)...), set.Weights, set.Embedding, set.Scores)
		}
		r.weigh(matrices...)
		r.shuffle()
		r.SequenceLength = window
		reading := b.Forward(r.Program, r.params, nn.Source{
			Obs: r.floats(r.rows*in.Size, func(int) float64 { return float64(r.rng.IntN(3)) }), Mean: r.floats(48, r.normal), Scale: r.floats(48, r.normal), Limit: 1.5,
			Memory: r.data(memory), Continues: r.words(r.rows*min(memory, 1), func(int) uint32 { return uint32(min(r.rng.IntN(6), 1)) }),
		}.Encode(r.Program, in))
		pass, grad := net.Forward(r.Program, r.params, reading.Input), r.NewTensor(1)
		r.add(compute.ValueLoss{Out: pass.Out(), Grad: grad, Target: r.data(1), Weight: 0.5})
		r.show("hidden", pass[0].Out)
		reading.BackwardHead(r.Program, pass, grad)
		reading.Backward(r.Program)
	}
}

// choose gives random masks, and actions that they allow.
func (r *rig) choose(h compute.Heads) (compute.Uint32s, compute.Floats) {
	masks, actions := make([]uint32, r.rows*h.MaskWords()), []float64{}
	for row := range r.rows {
		at := 0
		for _, options := range h.Discrete {
			taken := r.rng.IntN(options)
			for j := range options {
				masks[row*h.MaskWords()+at/32] |= bit(j == taken || r.rng.IntN(2) == 0) << (at % 32)
				at++
			}
			actions = append(actions, float64(taken))
		}
		for range h.Continuous {
			actions = append(actions, r.normal(0))
		}
	}
	return r.words(len(masks), func(i int) uint32 { return masks[i] }), r.floats(len(actions), func(i int) float64 { return actions[i] })
}

func policyLoss(h compute.Heads, clip float32, imitate bool) func(*rig) {
	return func(r *rig) {
		logStd, width := r.layout.Vector("", max(h.Continuous, 1)), h.Logits()+h.Continuous
		logStd.Columns = h.Continuous
		r.weigh(logStd)
		r.shuffle()
		mask, action := r.choose(h)
		op := compute.PolicyLoss{
			Distribution: compute.Distribution{Heads: h, Out: r.tensor(width), Mask: mask, Params: r.params, LogStd: logStd},
			Action:       action, Grad: r.NewTensor(width), Loss: r.NewTensor(1), Clip: clip, EntropyWeight: 0.25, Imitate: imitate,
		}
		if !imitate {
			op.OldLogProb, op.Advantage = r.floats(r.rows, func(int) float64 { return -2 * float64(h.Size()) }), r.data(1)
		}
		r.add(op)
		r.show("grad", op.Grad)
		r.show("loss", op.Loss)
	}
}

func qLoss(h compute.Heads, duelling bool) func(*rig) {
	return func(r *rig) {
		width := h.Logits() + int(bit(duelling))
		mask, action := r.choose(h)
		nextMask, _ := r.choose(h)
		op := compute.QLoss{
			Heads: h, Duelling: duelling, Out: r.tensor(width), NextOnline: r.tensor(width), NextTarget: r.tensor(width), Grad: r.NewTensor(width),
			Mask: mask, NextMask: nextMask, Action: action, Return: r.data(1), Discount: r.data(1), Weight: r.data(1), TDError: r.watch("miss", r.device.Floats(r.rows)),
		}
		r.add(op)
		r.show("grad", op.Grad)
	}
}

func soft(r *rig) {
	const reals = 9
	log := r.layout.Vector("", 1)
	r.weigh(log)
	temperature, pair := compute.Temperature{Params: r.params, Log: log}, func() [2]compute.Tensor { return [2]compute.Tensor{r.tensor(1), r.tensor(1)} }
	draw := compute.TanhNormal{Out: r.tensor(2 * reals), Draws: r.data(reals), Low: -1, High: 0.5, Action: r.NewTensor(reals), LogProb: r.NewTensor(1)}
	value := compute.SoftQLoss{Temperature: temperature, Out: pair(), Next: pair(), Grad: pair(), NextLogProb: draw.LogProb, Return: r.data(1), Discount: r.data(1)}
	lesser := compute.MinQLoss{Out: pair(), Grad: pair()}
	back := compute.TanhNormalGradient{TanhNormal: draw, Temperature: temperature, ActionGrad: r.tensor(reals), Grad: r.NewTensor(2 * reals), TargetEntropy: -2}
	quiet := draw
	quiet.Noise, quiet.Action, quiet.LogProb = r.floats(1, r.normal), r.NewTensor(reals), r.NewTensor(1)
	r.add(draw, value, lesser, back, quiet)
	r.show("action", draw.Action)
	r.show("scaled noise", quiet.Action)
	r.show("log-probability", draw.LogProb)
	r.show("the critics' gradients", nn.Concat(r.Program, value.Grad[:]...))
	r.show("the lesser's gradients", nn.Concat(r.Program, lesser.Grad[:]...))
	r.show("the actor's gradient", back.Grad)
}

func copies(r *rig) {
	r.shuffle()
	from, to := r.tensor(21), r.tensor(35)
	r.add(compute.Copy{From: from, To: to, FromAt: 2, ToAt: 15, Width: 18}, compute.Copy{From: from, To: to, FromAt: 1, ToAt: 13, Width: 5, Add: true},
		compute.MaxAbs{From: to, To: r.watch("largest", r.device.Floats(r.rows))})
	r.show("copy", to)
}

// descent fits a layer to targets, and watches how far the weights move.
func descent(optimizer string, maxNorm float64, target func(*rig) compute.Floats) func(*rig) {
	return func(r *rig) {
		net := nn.NewMLP(&r.layout, "", nn.InputSize{Floats: 300}, nil, 1, "")
		r.params = r.watch("weights", r.device.Floats(r.layout.Size))
		pass, grad := net.Forward(r.Program, r.params, nn.Input{Floats: r.tensor(300)}), r.NewTensor(1)
		r.add(compute.ValueLoss{Out: pass.Out(), Grad: grad, Target: target(r), Weight: 1})
		pass.Backward(r.Program, grad)
		o := nn.NewOptimizer(r.device, optimizer, &r.layout, r.params, maxNorm)
		o.SetRate(0.001)
		o.Record(r.Program)
		op := r.Updates[0].(compute.Adam)
		r.watch("mean", op.M)
		r.watch("square", op.V)
		r.Updates = append(r.Updates,
			compute.Clamp{Params: r.params, Row: net[0].Bias, Low: 0.0001, High: 0.0002},
			compute.Polyak{To: r.watch("blend", r.device.Floats(r.layout.Size)), From: r.params, Tau: 0.25},
			compute.Polyak{To: r.watch("copy", r.floats(r.layout.Size, r.normal)), From: r.params, Tau: 1})
	}
}

func anyTarget(r *rig) compute.Floats { return r.data(1) }

var programs = map[string]func(*rig){
	"dense 1 by 1":          dense(1, 1, compute.Linear, compute.Linear, false),
	"dense 17 by 33":        dense(17, 33, compute.Tanh, compute.ReLU, false),
	"dense 65 by 15":        dense(65, 15, compute.ReLU, compute.Tanh, false),
	"dense 3 by 63, frozen": dense(3, 63, compute.Tanh, compute.Linear, true),
	"floats":                body(floatsOnly, 0, 0, 0),
	"categories":            body(codesOnly, 0, 0, 0),
	"sets":                  body(withSets(mixed), 2, 0, 0),
	"sets alone":            body(withSets(compute.Inputs{}), 1, 0, 0),
	"memory":                body(mixed, 0, 5, 6),
	"memory, with no steps": body(codesOnly, 0, 17, 1),
	"memory of sets":        body(withSets(floatsOnly), 3, 4, 4),
	"every head":            policyLoss(compute.Heads{Discrete: []int{3, 2, 37}, Continuous: 2}, 0.2, false),
	"one choice":            policyLoss(compute.Heads{Discrete: []int{5}}, 0, false),
	"reals":                 policyLoss(compute.Heads{Continuous: 17}, 0, false),
	"imitation":             policyLoss(compute.Heads{Discrete: []int{4}, Continuous: 1}, 0, true),
	"q":                     qLoss(compute.Heads{Discrete: []int{33}}, false),
	"duelling":              qLoss(compute.Heads{Discrete: []int{12, 4}}, true),
	"soft":                  soft,
	"copies":                copies,
	"adam":                  descent("adam", 0.5, anyTarget),
	"rmsprop":               descent("rmsprop", 0, anyTarget),
}

func agreeOnAll(t *testing.T, d *Device, rows ...int) {
	for _, name := range slices.Sorted(maps.Keys(programs)) {
		t.Run(name, func(t *testing.T) {
			for _, n := range rows {
				agree(t, d, n, programs[name])
			}
		})
	}
}

func TestEachOperationAgreesWithTheProcessor(t *testing.T) {
	testutil.Heavy(t)
	d := open(t, "sync")
	agreeOnAll(t, d, 1, 65, 523)

	t.Run("in slices and short submissions", func(t *testing.T) {
		d.scratchWords, d.submissionWork = 4000, 3*callWork
		before := d.submitted
		agree(t, d, 131, programs["memory of sets"])
		if d.submitted-before < 100 {
			t.Errorf("there were only %d submissions", d.submitted-before)
		}
		agreeOnAll(t, d, 71)
	})

	t.Run("in large tiles", func(t *testing.T) {
		d.tuning = usual
		d.fullCard = 1
		agree(t, d, 131, dense(130, 135, compute.Tanh, compute.ReLU, false))
		agree(t, d, 70, dense(67, 65, compute.ReLU, compute.Tanh, false))
		for _, tile := range []tile{largeTile, mediumTile, smallTile, narrowTile} {
			for _, form := range []form{straight, bTransposed, overRows} {
				if _, used := d.pipelines[shader{"product", tile, form}]; !used {
					t.Errorf("no test has used tile %v in form %d", tile, form)
				}
			}
		}
	})
}

// faint is a layer whose gradient is as small as one over many rows, which float16 could not hold.
func faint(r *rig) {
	dense(70, 66, compute.Tanh, compute.Tanh, false)(r)
	for _, op := range r.Rows {
		if load, ok := op.(compute.Load); ok && r.Width(load.To) == 66 {
			compute.Fill(load.From, compute.Contents(r.floats(load.From.Len(), func(int) float64 { return 1e-7 * r.rng.NormFloat64() })))
		}
	}
}

func TestHalfPrecisionIsNearTheProcessor(t *testing.T) {
	d := openWith(t, "sync", Options{Half: true})
	d.fullCard = 1
	if !d.half() {
		t.Skip("this driver has no cooperative matrices")
	}
	agree(t, d, 131, dense(130, 135, compute.Tanh, compute.ReLU, false))
	agree(t, d, 201, body(withSets(mixed), 4, 50, 3))
	agree(t, d, 300, faint)
	agree(t, d, 67, dense(67, 65, compute.ReLU, compute.Tanh, false))
	for _, tile := range []tile{largeTile, mediumTile} {
		for _, form := range []form{straight, bTransposed, overRows} {
			if _, used := d.pipelines[shader{halfProduct, tile, form}]; !used {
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
	d, n := open(t, ""), 256*longestGrid+1000
	from, to, got := d.Floats(n), d.Floats(n), make([]float32, 2)
	from.Write(n-2, []float32{2, 4})
	routine, err := d.Compile(&compute.Program{Updates: []compute.UpdateOp{compute.Polyak{To: to, From: from, Tau: 0.5}}})
	must(t, err)
	must(t, routine.Run(0, 0))
	to.Read(n-2, got)
	if !slices.Equal(got, []float32{1, 2}) {
		t.Errorf("the last values are %v", got)
	}
}

func TestAResultDependsOnNoEarlierRun(t *testing.T) {
	d, build := open(t, ""), programs["memory of sets"]
	first := run(t, d, 300, build)
	run(t, d, 900, build)
	if !reflect.DeepEqual(first, run(t, d, 300, build)) {
		t.Error("the same rows gave other bits")
	}
}

func TestAStepThatIsNotFiniteIsNeverTaken(t *testing.T) {
	d := open(t, "sync")
	for _, d.scratchWords = range []int{usual.scratchWords, 8000} {
		for _, bad := range []float64{math.NaN(), math.Inf(-1), 1e19, 1e30} {
			for _, weight := range []float32{1, 0} { // with 0, only the loss may show it
				t.Run(fmt.Sprint(d.scratchWords, bad, weight), func(t *testing.T) {
					build := func(r *rig) {
						descent("adam", 0.5, func(r *rig) compute.Floats {
							targets := r.data(1)
							targets.Write(skipped+1, []float32{float32(4 * bad)})
							return targets
						})(r)
						loss := r.Rows[2].(compute.ValueLoss)
						loss.Weight, r.Updates = weight, r.Updates[:1]
						r.Rows[2] = loss
					}
					got := run(t, d, 70, build)
					if stats := got["stats"]; stats[compute.SkippedStat] != 2 || stats[compute.AppliedStat] != 0 {
						t.Errorf("the figures are %v", stats)
					}
					if slices.ContainsFunc(slices.Concat(got["weights"], got["mean"], got["square"]), func(v float32) bool { return v != 0 }) {
						t.Error("the weights or the optimiser changed")
					}
				})
			}
		}
	}
}

func TestNaNGoesThroughEveryActivation(t *testing.T) {
	d := open(t, "")
	for _, activation := range []compute.Activation{compute.Linear, compute.Tanh, compute.ReLU} {
		got := run(t, d, 1, func(r *rig) {
			layer := nn.NewMLP(&r.layout, "", nn.InputSize{Floats: 1}, []int{1}, 1, activation)[:1]
			r.weigh(matricesOf(layer...)...)
			out := layer.Forward(r.Program, r.params, nn.Input{Floats: r.load(r.floats(r.rows, func(int) float64 { return math.NaN() }))}).Out()
			r.add(compute.MaxAbs{From: out, To: r.watch("largest", r.device.Floats(r.rows))})
		})
		if v := got["largest"][skipped]; !math.IsNaN(float64(v)) {
			t.Errorf("%q turns NaN into %v", activation, v)
		}
	}
}
