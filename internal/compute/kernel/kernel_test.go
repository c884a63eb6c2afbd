package kernel

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func random(rng *rand.Rand, n int, spread float64) []float32 {
	x := Aligned(n)
	for i := range x {
		x[i] = float32(rng.NormFloat64() * spread)
	}
	return x
}

// agree runs one job on every set. Each must be close to plain Go, and the assembly sets equal.
func agree(t *testing.T, what string, tolerance float64, job func(*Set, *rand.Rand) []float32) {
	t.Helper()
	run := func(set *Set) []float32 { return job(set, rand.New(rand.NewPCG(1, 2))) }
	want := run(&plain)
	var first []float32
	for _, set := range assembly() {
		got := run(set)
		for i := range want {
			if gap := math.Abs(float64(got[i] - want[i])); !(gap <= tolerance*(1+math.Abs(float64(want[i])))) {
				t.Fatalf("%s, %s: value %d is %v, want %v", what, set.Name, i, got[i], want[i])
			}
		}
		if first == nil {
			first = got
		} else if !slices.Equal(first, got) {
			t.Fatalf("%s: the assembly sets differ", what)
		}
	}
}

func TestMultiplyOnAwkwardSizes(t *testing.T) {
	for _, rows := range []int{1, 2, 3, 5, 6, 7, 8, 11, 12, 14, 25, 64} {
		for _, columns := range []int{1, 8, 9, 17, 40, 64, 65, 120} {
			for variant, depth := range []int{1, 3, 17, 64, 2, 5, 33, 7} {
				agree(t, fmt.Sprint(rows, columns, depth), 1e-5, func(set *Set, rng *rand.Rand) []float32 {
					stride := Pad(columns)
					p := Product{
						Rows: rows, Columns: columns, Depth: depth, Finish: Finish(variant % 4),
						A: random(rng, rows*depth, 1), ARow: depth, ADepth: 1, B: random(rng, depth*stride, 1), BRow: stride,
						C: random(rng, rows*stride, 1), CRow: stride, Start: random(rng, stride, 1), Aux: random(rng, rows*stride, 0.5),
					}
					if variant >= 4 {
						p.ARow, p.ADepth, p.Start, p.StartRow = 1, rows, p.C, stride
					}
					set.Multiply(&p)
					var result []float32
					for r := range rows {
						result = append(result, p.C[r*stride:][:columns]...)
					}
					return result
				})
			}
		}
	}
}

func TestPlainMultiplyByHand(t *testing.T) {
	c := make([]float32, 4)
	multiply(&Product{
		Rows: 2, Columns: 2, Depth: 2, A: []float32{1, 2, 3, -4}, ARow: 2, ADepth: 1,
		B: []float32{5, 6, 7, 8}, BRow: 2, C: c, CRow: 2, Start: []float32{1, 20}, Finish: ReLU,
	})
	if want := []float32{20, 42, 0, 6}; !slices.Equal(c, want) {
		t.Errorf("got %v, want %v", c, want)
	}
}

func TestOtherKernels(t *testing.T) {
	for _, n := range []int{16, 48, 64, 208} {
		jobs := map[string]func(*Set, *rand.Rand, []float32){
			"add":       func(s *Set, rng *rand.Rand, x []float32) { s.Add(x, random(rng, n, 1)) },
			"blend":     func(s *Set, rng *rand.Rand, x []float32) { s.Blend(x, random(rng, n, 1), 0.3) },
			"normalize": func(s *Set, rng *rand.Rand, x []float32) { s.Normalize(x, random(rng, n, 1), random(rng, n, 3), 2) },
			"squares":   func(s *Set, _ *rand.Rand, x []float32) { x[0] = float32(s.SumSquares(x)) },
			"gather":    func(s *Set, rng *rand.Rand, x []float32) { s.Gather(x, random(rng, 5*n, 1), []uint32{4, 0, 4}) },
			"scatter": func(s *Set, rng *rand.Rand, x []float32) {
				table := random(rng, 5*n, 1)
				s.Scatter(x, table, []uint32{3, 0, 3})
				copy(x, table[3*n:])
			},
			"transpose": func(s *Set, _ *rand.Rand, x []float32) {
				if n >= 64 {
					s.Transpose(x, slices.Clone(x), 8, n/8&^7, 8, n/8)
				}
			},
			"descend": func(s *Set, rng *rand.Rand, x []float32) {
				mean, square := Aligned(n), Aligned(n)
				for range 3 {
					s.Descend(x, random(rng, n, 1), mean, square, &Step{0.5, 0.9, 0.1, 0.99, 0.01, 1.5, 1e-5, 0.1})
				}
			},
		}
		for name, job := range jobs {
			agree(t, name, 2e-6, func(set *Set, rng *rand.Rand) []float32 {
				x := random(rng, n, 1)
				job(set, rng, x)
				return x
			})
		}
	}
}

func TestFunctionsAgainstTheStandardLibrary(t *testing.T) {
	for _, set := range Available() {
		for name, c := range map[string]struct {
			kernel func([]float32)
			exact  func(float64) float64
			input  func(share float64) float64
		}{
			"tanh": {set.Tanh, math.Tanh, func(s float64) float64 { return 30 * math.Pow(2*s-1, 5) }},
			"exp":  {set.Exp, math.Exp, func(s float64) float64 { return 119*s - 39.5 }},
			"log":  {set.Log, math.Log, func(s float64) float64 { return math.Exp(60 * math.Pow(2*s-1, 3)) }},
		} {
			x := Aligned(1 << 16)
			for i := range x {
				x[i] = float32(c.input(float64(i) / float64(len(x))))
			}
			y := slices.Clone(x)
			c.kernel(y)
			for i := range x {
				if want := c.exact(float64(x[i])); !(math.Abs(float64(y[i])-want) <= 4e-7*math.Abs(want)) {
					t.Fatalf("%s: %s(%v) = %v, want %v", set.Name, name, x[i], y[i], want)
				}
			}
			y[3] = float32(math.NaN())
			if c.kernel(y[:Block]); y[3] == y[3] {
				t.Errorf("%s: %s hides NaN as %v", set.Name, name, y[3])
			}
		}
		edges := append([]float32{float32(math.Inf(-1)), -40, 0}, make([]float32, 13)...)
		if set.Exp(edges); !slices.Equal(edges[:3], []float32{0, 0, 1}) {
			t.Errorf("%s: exp of -Inf, -40 and 0 is %v", set.Name, edges[:3])
		}
	}
}

func TestIdleMomentsReachZeroWithoutDenormals(t *testing.T) {
	for _, set := range Available() {
		params, grad, mean, square := Aligned(16), Aligned(16), Aligned(16), Aligned(16)
		mean[0], square[0] = 1, 1
		for range 1000 {
			set.Descend(params, grad, mean, square, &Step{1, 0.9, 0.1, 0.9, 0.1, 1, 1e-5, 1e-3})
			if v := min(mean[0], square[0]); v != 0 && v < 0x1p-126 {
				t.Fatalf("%s: a moment is denormal: %v", set.Name, v)
			}
		}
		if mean[0] != 0 || square[0] != 0 {
			t.Errorf("%s: the moments stay at %v and %v", set.Name, mean[0], square[0])
		}
	}
}

func TestChoose(t *testing.T) {
	t.Setenv("SUREFOOT_KERNELS", "Go")
	if set, err := Choose(); err != nil || set != &plain {
		t.Errorf("got %v, %v", set, err)
	}
	t.Setenv("SUREFOOT_KERNELS", "mmx")
	if _, err := Choose(); err == nil {
		t.Error("an unknown set was accepted")
	}
}

func BenchmarkMultiply(b *testing.B) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, set := range Available() {
		for _, n := range []int{64, 256} {
			b.Run(fmt.Sprint(set.Name, "/", n), func(b *testing.B) {
				p := Product{
					Rows: 64, Columns: n, Depth: n, A: random(rng, 64*n, 1), ARow: n, ADepth: 1,
					B: random(rng, n*n, 1), BRow: n, C: Aligned(64 * n), CRow: n, Start: Aligned(n),
				}
				for b.Loop() {
					set.Multiply(&p)
				}
				b.ReportMetric(float64(2*64*n*n*b.N)/float64(b.Elapsed()), "GFLOP/s")
			})
		}
	}
}
