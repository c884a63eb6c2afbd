package kernel

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// thorough is far more than a trial has time for.
func thorough() []exercise {
	var all []exercise
	for _, rows := range []int{1, 2, 3, 5, 6, 7, 8, 11, 12, 14, 25, 64} {
		for _, columns := range []int{1, 5, 8, 9, 17, 28, 40, 64, 65, 120} {
			for variant, depth := range []int{1, 3, 17, 64, 2, 5, 33, 7} {
				all = append(all, product(rows, columns, depth, Epilogue(variant%4), variant >= 4))
			}
		}
	}
	all = append(all, product(13, 130, 140, ReLU, false), product(130, 130, 7, Plain, true)) // which are fetched ahead
	for _, rows := range []int{1, 5, 9, 19} {
		all = append(all, convolution(rows, 112, 21, ReLU), convolution(rows, 16, 1, Plain))
	}
	for _, n := range []int{16, 48, 64, 208} {
		all = append(all, others(n)...)
	}
	return all
}

func TestEverySetAgreesWithPlainGo(t *testing.T) {
	for _, set := range assembly() {
		for _, e := range thorough() {
			if err := e.compare(set); err != nil {
				t.Fatalf("%s: %v", set.Name, err)
			}
		}
	}
}

// The sum is the same on every processor, so this test compares amd64's sets with arm64's.
// Changing the arithmetic changes it.
func TestAssemblySetsGiveTheSameNumbers(t *testing.T) {
	for _, set := range assembly() {
		t.Log("checking", set.Name)
		sum := crc32.NewIEEE()
		for _, e := range thorough() {
			if err := binary.Write(sum, binary.LittleEndian, e.run(set)); err != nil {
				t.Fatal(err)
			}
		}
		if got, want := sum.Sum32(), uint32(0x8e8423d7); got != want {
			t.Errorf("%s: the results sum to %#x, want %#x", set.Name, got, want)
		}
	}
}

func TestARowDoesNotDependOnItsBatch(t *testing.T) {
	const rows, columns, depth = 27, 124, 19
	rng, stride := rand.New(rand.NewPCG(1, 2)), Pad(columns)
	a, b, bias := random(rng, rows*depth, 1), random(rng, depth*stride, 1), random(rng, stride, 1)
	for _, set := range Available() {
		forward := func(first, count int) []float32 {
			c := Aligned(count * stride)
			set.Gemm(&Product{
				Rows: count, Columns: columns, Depth: depth, A: a[first*depth:], ARow: depth, ADepth: 1,
				B: b, BRow: stride, C: c, CRow: stride, Start: bias,
			})
			set.Tanh(c)
			return c
		}
		whole := forward(0, rows)
		for first := range rows {
			if !slices.Equal(forward(first, rows-first), whole[first*stride:]) {
				t.Fatalf("%s: the rows from %d on differ when they are alone", set.Name, first)
			}
		}
	}
}

func TestATrialFindsAnyWrongKernel(t *testing.T) {
	for _, set := range Available() {
		if err := try(set); err != nil {
			t.Errorf("%s: %v", set.Name, err)
		}
	}
	for field := range reflect.TypeFor[Set]().Fields() {
		if field.Type.Kind() != reflect.Func || !field.IsExported() || field.Name == "Peak" {
			continue
		}
		broken := plain
		kernel := reflect.ValueOf(&broken).Elem().FieldByName(field.Name)
		kernel.Set(reflect.MakeFunc(field.Type, func([]reflect.Value) (zeros []reflect.Value) {
			for result := range field.Type.Outs() {
				zeros = append(zeros, reflect.Zero(result))
			}
			return zeros
		}))
		if err := try(&broken); err == nil || !strings.HasPrefix(err.Error(), field.Name) {
			t.Errorf("with a %s that does nothing, the trial gave: %v", field.Name, err)
		}
	}
}

func TestPlainMultiplyByHand(t *testing.T) {
	c := make([]float32, 4)
	gemm(&Product{
		Rows: 2, Columns: 2, Depth: 2, A: []float32{1, 2, 3, -4}, ARow: 2, ADepth: 1,
		B: []float32{5, 6, 7, 8}, BRow: 2, C: c, CRow: 2, Start: []float32{1, 20}, Epilogue: ReLU,
	})
	if want := []float32{20, 42, 0, 6}; !slices.Equal(c, want) {
		t.Errorf("got %v, want %v", c, want)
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
			c.kernel(y[:Block])
			if y[3] == y[3] {
				t.Errorf("%s: %s hides NaN as %v", set.Name, name, y[3])
			}
		}
		edges := append([]float32{float32(math.Inf(-1)), -40, 0}, make([]float32, 13)...)
		set.Exp(edges)
		if !slices.Equal(edges[:3], []float32{0, 0, 1}) {
			t.Errorf("%s: exp of -Inf, -40 and 0 is %v", set.Name, edges[:3])
		}
	}
}

func TestBoundsLetNaNThrough(t *testing.T) {
	for _, set := range Available() {
		x, c, ones := Aligned(Block), Aligned(Block), slices.Repeat([]float32{1}, Block)
		x[5] = float32(math.NaN())
		set.Gemm(&Product{Rows: 1, Columns: Block, Depth: 1, A: ones, B: x, C: c, Start: ones, Epilogue: ReLU})
		set.Normalize(x, ones, ones, 5)
		if sum := set.SumSquares(x); c[5] == c[5] || x[5] == x[5] || sum == sum {
			t.Errorf("%s: of NaN, ReLU makes %v, Normalize %v and SumSquares %v", set.Name, c[5], x[5], sum)
		}
	}
}

func TestIdleMomentsReachZeroWithoutDenormals(t *testing.T) {
	for _, set := range Available() {
		params, grad, mean, square := Aligned(16), Aligned(16), Aligned(16), Aligned(16)
		mean[0], square[0] = 1, 1
		for range 1000 {
			set.AdamStep(params, grad, mean, square, &Step{1, 0.9, 0.1, 0.9, 0.1, 1, 1e-5, 1e-3, false})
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
	plain.trial = func() error { return errors.New("Tanh is off") }
	defer func() { plain.trial = nil }()
	if _, err := Choose(); err == nil || !strings.Contains(err.Error(), "Tanh is off") {
		t.Errorf("a set that fails its trial gave: %v", err)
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
					set.Gemm(&p)
				}
				b.ReportMetric(float64(2*64*n*n*b.N)/float64(b.Elapsed()), "GFLOP/s")
			})
		}
	}
}

func BenchmarkTrial(b *testing.B) {
	for b.Loop() {
		_ = try(Available()[0])
	}
}
