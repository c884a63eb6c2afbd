package kernel

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
)

// try compares each of a set's routines with its plain twin, in about a millisecond.
func try(set *Set) error {
	all := others(5 * Block)
	for finish := range TimesReLUSlope + 1 {
		// Between them, these need every height and width of NEON's tiles.
		all = append(all, product(13, 28, 3, finish, false), product(11, 28, 3, finish, true))
		all = append(all, product(2, 28, 3, finish, false), product(1, 32, 3, finish, false))
	}
	all = append(all, convolution(11, 32, 5, ReLU))
	for _, e := range all {
		if err := e.compare(set); err != nil {
			return err
		}
	}
	return nil
}

// exercise runs a kernel on numbers that are the same every time, and on every processor.
type exercise struct {
	name      string
	tolerance float64
	job       func(*Set, *rand.Rand) []float32
}

func (e exercise) run(set *Set) []float32 { return e.job(set, rand.New(rand.NewPCG(1, 2))) }

func (e exercise) compare(set *Set) error {
	got := e.run(set)
	for i, want := range e.run(&plain) {
		if gap := math.Abs(float64(got[i] - want)); !(gap <= e.tolerance*(1+math.Abs(float64(want)))) {
			return fmt.Errorf("%s gave %v for value %d, and not %v", e.name, got[i], i, want)
		}
	}
	return nil
}

// random gives numbers within ±spread.
func random(rng *rand.Rand, n int, spread float32) []float32 {
	x := Aligned(n)
	for i := range x {
		x[i] = float32(rng.Int32N(1<<24)-1<<23) / (1 << 23) * spread
	}
	return x
}

// product with accumulating set is like a gradient's: A is transposed, and the sums start from C.
func product(rows, columns, depth int, finish Epilogue, accumulating bool) exercise {
	return exercise{fmt.Sprintf("Gemm of %dx%dx%d", rows, depth, columns), 1e-5, func(set *Set, rng *rand.Rand) []float32 {
		stride := Pad(columns)
		p := Product{
			Rows: rows, Columns: columns, Depth: depth, Epilogue: finish,
			A: random(rng, rows*depth, 2), ARow: depth, ADepth: 1, B: random(rng, depth*stride, 2), BRow: stride,
			C: random(rng, rows*stride, 2), CRow: stride, Start: random(rng, stride, 2), Aux: random(rng, rows*stride, 1),
		}
		if accumulating {
			p.ARow, p.ADepth, p.Start, p.StartRow = 1, rows, p.C, stride
		}
		set.Gemm(&p)
		var result []float32
		for r := range rows {
			result = append(result, p.C[r*stride:][:columns]...)
		}
		return result
	}}
}

// convolution is an indirect product whose rows overlap.
func convolution(rows, columns, depth int, finish Epilogue) exercise {
	name := fmt.Sprintf("GemmIndirect of %dx%dx%d", rows, depth, columns)
	return exercise{name, 1e-5, func(set *Set, rng *rand.Rand) []float32 {
		p := Product{
			Rows: rows, Columns: columns, Depth: depth, Epilogue: finish,
			A: random(rng, rows*rows+3*depth, 2), B: random(rng, depth*columns, 2), BRow: columns,
			C: random(rng, rows*columns, 2), CRow: columns, StartRow: columns,
		}
		p.Start = p.C
		for r := range rows {
			p.RowAt = append(p.RowAt, int32(r*r))
		}
		for d := range depth {
			p.DepthAt = append(p.DepthAt, int32(2*d+d/2))
		}
		set.GemmIndirect(&p)
		return p.C
	}}
}

// others exercises every kernel but the product, on rows of n values.
func others(n int) []exercise {
	on := func(name string, job func(s *Set, rng *rand.Rand, x []float32)) exercise {
		return exercise{name, 2e-6, func(set *Set, rng *rand.Rand) []float32 {
			x := random(rng, n, 2)
			job(set, rng, x)
			return x
		}}
	}
	return []exercise{
		on("Tanh", func(s *Set, rng *rand.Rand, x []float32) { copy(x, random(rng, n, 10)); s.Tanh(x) }),
		on("Exp", func(s *Set, rng *rand.Rand, x []float32) { copy(x, random(rng, n, 50)); s.Exp(x) }),
		on("Log", func(s *Set, _ *rand.Rand, x []float32) {
			for i := range x {
				x[i] *= x[i]
			}
			s.Log(x)
		}),
		on("Add", func(s *Set, rng *rand.Rand, x []float32) { s.Add(x, random(rng, n, 2)) }),
		on("Drain", func(s *Set, rng *rand.Rand, x []float32) {
			once := random(rng, n, 2)
			s.Drain(x, once)
			s.Drain(x, once)
		}),
		on("Widen", func(s *Set, rng *rand.Rand, x []float32) {
			bytes := make([]byte, max(n-3, 0))
			for i := range bytes {
				bytes[i] = byte(rng.Uint32())
			}
			s.Widen(x, bytes, random(rng, n, 200), 0.3)
		}),
		on("ReLUSlope", func(s *Set, rng *rand.Rand, x []float32) { s.ReLUSlope(x, random(rng, n, 2)) }),
		on("Max", func(s *Set, rng *rand.Rand, x []float32) { s.Max(x, random(rng, n, 2)) }),
		on("Claim", func(s *Set, rng *rand.Rand, x []float32) {
			left, largest := random(rng, n, 2), random(rng, n, 2)
			s.Claim(left, x, random(rng, n, 2), largest)
			s.Claim(left, x, largest, largest)
		}),
		on("Polyak", func(s *Set, rng *rand.Rand, x []float32) { s.Polyak(x, random(rng, n, 2), 0.3) }),
		on("Normalize", func(s *Set, rng *rand.Rand, x []float32) {
			rows := random(rng, 3*n, 2)
			s.Normalize(rows, random(rng, n, 2), random(rng, n, 4), 2)
			copy(x, rows[n+n/2:])
		}),
		{"Dots", 1e-5, func(s *Set, rng *rand.Rand) []float32 {
			const rows, columns = 5, 3
			c := random(rng, rows*Block, 1)
			s.Dots(&Product{
				Rows: rows, Columns: columns, Depth: n, A: random(rng, rows*(n+Block), 1), ARow: n + Block,
				B: random(rng, columns*n, 1), BRow: n, C: c, CRow: Block, Start: random(rng, columns, 1),
			})
			return c
		}},
		on("SumSquares", func(s *Set, _ *rand.Rand, x []float32) { x[0] = float32(s.SumSquares(x)) }),
		{"SumAndDot", 1e-5, func(s *Set, rng *rand.Rand) []float32 {
			sum, dot := s.SumAndDot(random(rng, n, 1), random(rng, n, 1))
			return []float32{sum, dot}
		}},
		on("Combine", func(s *Set, rng *rand.Rand, x []float32) { s.Combine(x, x, random(rng, n, 2), 0.3, -0.7, 0.1) }),
		on("MulAdd", func(s *Set, rng *rand.Rand, x []float32) {
			s.MulAdd(x, random(rng, n, 2), random(rng, n, 2), x, -0.5)
		}),
		on("Gather", func(s *Set, rng *rand.Rand, x []float32) { s.Gather(x, random(rng, 5*n, 2), []uint32{4, 0, 4}) }),
		on("Scatter", func(s *Set, rng *rand.Rand, x []float32) {
			table := random(rng, 5*n, 2)
			s.Scatter(x, table, []uint32{3, 0, 3})
			copy(x, table[3*n:])
		}),
		on("AdamStep", func(s *Set, rng *rand.Rand, x []float32) {
			mean, square := Aligned(n), Aligned(n)
			for i := range 3 {
				s.AdamStep(x, random(rng, n, 2), mean, square, &Step{0.5, 0.9, 0.1, 0.99, 0.01, 1.5, 1e-5, 0.1, i == 1})
			}
		}),
		{"Transpose", 0, func(s *Set, rng *rand.Rand) []float32 {
			const rows, stride = 16, 24
			from := random(rng, rows*(n+8), 1)
			to := slices.Repeat([]float32{7}, n*stride)
			s.Transpose(to, from, rows, n, stride, n+8)
			return to
		}},
	}
}

// tryBFloat16 compares some kernels with their Go twins, on products with each of these rows and columns.
func tryBFloat16(kernels *BFloat16, rowCounts, columnCounts []int) error {
	for _, rows := range rowCounts {
		for _, columns := range columnCounts {
			for variant, depth := range []int{1, 3, 17, 64, 2, 33, 128, 280} {
				got := roundedProduct(kernels, rows, columns, depth, variant)
				for i, want := range roundedProduct(PlainBFloat16, rows, columns, depth, variant) {
					if !(math.Abs(float64(got[i]-want)) <= 1e-4*(1+math.Abs(float64(want)))) {
						return fmt.Errorf("a product of %dx%dx%d gave %v, and not %v", rows, depth, columns, got[i], want)
					}
				}
			}
		}
	}
	return nil
}

// roundedProduct is like a layer's in the first four variants, and like a gradient's in the rest.
func roundedProduct(k *BFloat16, rows, columns, depth, variant int) (result []float32) {
	rng, stride := rand.New(rand.NewPCG(1, 2)), Pad(columns)
	pairs := (depth + 1) / 2
	p := Product{
		Rows: rows, Columns: columns, Depth: pairs, Epilogue: Epilogue(variant % 4),
		A: Aligned(Pad(rows) * Pad(depth)), B: Aligned(pairs * stride), BRow: stride,
		C: random(rng, rows*stride, 2), CRow: stride, Start: random(rng, stride, 2), Aux: random(rng, rows*stride, 1),
	}
	k.PairRows(p.B, random(rng, depth*stride, 2), depth, stride)
	if variant < 4 {
		k.PairColumns(p.A, random(rng, rows*Pad(depth), 2))
		p.ARow, p.ADepth = Pad(depth)/2, 1
	} else {
		k.PairRows(p.A, random(rng, depth*Pad(rows), 2), depth, Pad(rows))
		p.ARow, p.ADepth = 1, Pad(rows)
		p.Start, p.StartRow = p.C, stride
	}
	k.Gemm(&p)
	for r := range rows {
		result = append(result, p.C[r*stride:][:columns]...)
	}
	return result
}
