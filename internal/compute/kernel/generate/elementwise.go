package main

import "math"

// The coefficients here are minimax fits of relative error, by Lawson's iteration.

func (w writer) functions() {
	w.tanh()
	w.exp()
	w.log()
}

// tanh is x (c + P(x²)/Q(x²)) on -9..9, within 2.2e-8 before rounding. Of the forms of that
// fraction, this has the fewest products, and leaves the rest to the adders.
func (w writer) tanh() {
	defer w.function("tanh", "func(x []float32)")()
	low, high := w.load(constant(-9)), w.load(constant(9))
	c := w.constants(0.017194476)
	p := w.constants(1259243.2, 161193.27, 3912.7905, 19.222311)
	q := w.constants(1281274.1, 598576.7, 33172.453, 421.67227)
	w.eachVector([]string{"x"}, func(at []operand, _ int) {
		x, square := w.load(at[0]), w.vector()
		w.clamp(x, low, high)
		w.apply(multiply, square, x, x)
		above, below := w.polynomial(square, p), w.vector()
		w.apply(add, below, square, q[3])
		w.apply(divide, above, above, w.horner(below, square, q[:3]))
		w.apply(add, above, above, c[0])
		w.apply(multiply, above, above, x)
		w.store(at[0], above)
	})
}

// exp splits x into n ln 2 + r, and adds n to the exponent of a polynomial in r.
func (w writer) exp() {
	defer w.function("exp", "func(x []float32)")()
	const (
		rounder = 3 << 22 // adding it rounds to a whole number, and leaves that in the low bits
		ln2High = 0.693359375
	)
	low, high := w.load(constant(-40)), w.load(constant(80))
	series := w.constants(1, 1, 0.499999934, 0.166665201, 0.0416683942, 0.00836878061, 0.0013814467)
	w.eachVector([]string{"x"}, func(at []operand, _ int) {
		x, shifted, n := w.load(at[0]), w.load(constant(rounder)), w.vector()
		w.clamp(x, low, high)
		w.addProduct(shifted, x, constant(math.Log2E))
		w.apply(subtract, n, shifted, constant(rounder))
		r := w.load(x)
		w.subtractProduct(r, n, constant(ln2High))
		w.subtractProduct(r, n, constant(math.Ln2-ln2High))
		y := w.polynomial(r, series)
		w.shiftLeft(shifted, shifted, 23)
		w.apply(addBits, shifted, shifted, constant(1))
		w.apply(multiply, y, y, shifted)
		w.keepWhere(y, x, notAtMost, low)
		w.store(at[0], y)
	})
}

// log splits x into 2^n m with m near 1, and takes ln m as 2 atanh((m-1)/(m+1)).
func (w writer) log() {
	defer w.function("log", "func(x []float32)")()
	series := w.constants(2, 0.666667769, 0.39977471, 0.298737924)
	w.eachVector([]string{"x"}, func(at []operand, _ int) {
		x, n, m, s := w.load(at[0]), w.vector(), w.vector(), w.vector()
		w.apply(subtractBits, n, x, constant(math.Sqrt2/2))
		w.shiftRight(n, n, 23)
		w.shiftLeft(m, n, 23)
		w.apply(subtractBits, m, x, m)
		w.toFloat(n)
		w.apply(subtract, s, m, constant(1))
		w.apply(add, m, m, constant(1))
		w.apply(divide, s, s, m)
		w.apply(multiply, m, s, s)
		y := w.polynomial(m, series)
		w.apply(multiply, y, y, s)
		w.addProduct(y, n, constant(math.Ln2))
		w.addProduct(y, x, constant(0)) // NaN in, NaN out
		w.store(at[0], y)
	})
}

func (w writer) arithmetic() {
	end := w.function("add", "func(sum, x []float32)")
	w.eachVector([]string{"sum", "x"}, func(at []operand, _ int) {
		sum := w.load(at[0])
		w.apply(add, sum, sum, at[1])
		w.store(at[0], sum)
	})
	end()

	end = w.function("drain", "func(sum, x []float32)")
	zero := w.zero()
	w.eachVector([]string{"sum", "x"}, func(at []operand, _ int) {
		sum := w.load(at[0])
		w.apply(add, sum, sum, at[1])
		w.store(at[1], zero)
		w.store(at[0], sum)
	})
	end()

	end = w.function("polyak", "func(old, x []float32, share float32)")
	share := w.scalar("share")
	w.eachVector([]string{"old", "x"}, func(at []operand, _ int) {
		old, x := w.load(at[0]), w.load(at[1])
		w.apply(subtract, x, x, old)
		w.addProduct(old, x, share)
		w.store(at[0], old)
	})
	end()

	end = w.function("squares", "func(x []float32, sums *[16]float32)")
	sums := w.zeroBlock()
	w.eachVector([]string{"x"}, func(at []operand, part int) {
		x := w.load(at[0])
		w.flush(x, minGradient)
		w.addProduct(sums[part], x, x)
	})
	out := w.pointer("sums")
	for i, sum := range sums {
		w.store(out(i*w.size.bytes()), sum)
	}
	end()
}

// combinations are the parts of layer normalisation.
func (w writer) combinations() {
	end := w.function("sumAndDot", "func(x, y []float32, sums *[32]float32)")
	sums, dots := w.zeroBlock(), w.zeroBlock()
	w.eachVector([]string{"x", "y"}, func(at []operand, part int) {
		x := w.load(at[0])
		w.apply(add, sums[part], sums[part], x)
		w.addProduct(dots[part], x, w.load(at[1]))
	})
	out := w.pointer("sums")
	for i, sum := range append(sums, dots...) {
		w.store(out(i*w.size.bytes()), sum)
	}
	end()

	end = w.function("combine", "func(to, x, y []float32, xWeight, yWeight, shift float32)")
	xWeight, yWeight, shift := w.scalar("xWeight"), w.scalar("yWeight"), w.scalar("shift")
	w.eachVector([]string{"to", "x", "y"}, func(at []operand, _ int) {
		sum := w.load(shift)
		w.addProduct(sum, w.load(at[1]), xWeight)
		w.addProduct(sum, w.load(at[2]), yWeight)
		w.store(at[0], sum)
	})
	end()

	end = w.function("mulAdd", "func(to, x, y, z []float32, floor float32)")
	floor := w.scalar("floor")
	w.eachVector([]string{"to", "x", "y", "z"}, func(at []operand, _ int) {
		sum := w.load(at[3])
		w.addProduct(sum, w.load(at[1]), w.load(at[2]))
		w.atLeast(sum, floor)
		w.store(at[0], sum)
	})
	end()
}

// normalize takes one block of columns down the rows.
func (w writer) normalize() {
	defer w.function("normalize", "func(x, mean, scale *float32, limit float32, rows, stride int)")()
	high, low := w.scalar("limit"), w.zero()
	w.apply(subtract, low, low, high)
	means, scales, row := w.loadBlock(w.pointer("mean")), w.loadBlock(w.pointer("scale")), w.cursor("x")
	w.repeat("rows", func() {
		for i, x := range w.loadBlock(row.at) {
			w.apply(subtract, x, x, means[i])
			w.apply(multiply, x, x, scales[i])
			w.clamp(x, low, high)
			w.flush(x, minInput)
			w.store(row.at(i*w.size.bytes()), x)
		}
		row.step("stride")
	})
}

// Smaller values become zero, so that no product is denormal, which is slow on some processors.
const (
	minInput    = 1e-12
	minGradient = 1e-15
	minMean     = 1e-20
	minSquare   = 1e-34
)

func (w writer) optimizers() {
	w.adam("adam", w.store, func() {})
	w.adam("adamShared", w.stream, w.fence)
}

// adam emits Adam's step. With no momentum and no bias correction it is RMSprop's.
func (w writer) adam(name string, store func(operand, vector), finish func()) {
	defer w.function(name, "func(params, grad, mean, square []float32, step *[8]float32)")()
	step := w.pointer("step")
	var scalars [8]vector
	for i := range scalars {
		scalars[i] = w.broadcast(step(4 * i))
	}
	clip, keepMean, addMean, keepSquare, addSquare, unbias, epsilon, rate :=
		scalars[0], scalars[1], scalars[2], scalars[3], scalars[4], scalars[5], scalars[6], scalars[7]
	w.eachVector([]string{"params", "grad", "mean", "square"}, func(at []operand, _ int) {
		g, mean, square := w.vector(), w.vector(), w.vector()
		w.apply(multiply, g, clip, at[1])
		w.flush(g, minGradient)
		w.apply(multiply, mean, keepMean, at[2])
		w.addProduct(mean, addMean, g)
		w.flush(mean, minMean)
		w.store(at[2], mean)
		w.apply(multiply, g, g, g)
		w.apply(multiply, square, keepSquare, at[3])
		w.addProduct(square, addSquare, g)
		w.flush(square, minSquare)
		w.store(at[3], square)
		w.root(square)
		w.apply(divide, mean, mean, w.plusProduct(epsilon, square, unbias))
		store(at[0], w.minusProduct(at[0], mean, rate))
	})
	finish()
}

// peak runs nothing but independent multiply-adds, to measure the processor's limit.
func (w writer) peak() {
	defer w.function("peak", "func(rounds int)")()
	x, sums := w.load(constant(1e-3)), make([]vector, w.size.chains)
	for i := range sums {
		sums[i] = w.zero()
	}
	w.repeat("rounds", func() {
		for _, sum := range sums {
			w.addProduct(sum, x, x)
		}
	})
}
