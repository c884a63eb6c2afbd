package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The coefficients here are minimax fits of relative error, by Lawson's iteration.

func (w width) functions() {
	w.tanh()
	w.exp()
	w.log()
}

// tanh is x P(x²)/Q(x²) on -9..9, within 2.2e-8 before rounding.
func (w width) tanh() {
	defer w.function("tanh", "func(x []float32)")()
	low, high := w.load(constant(-9)), w.load(constant(9))
	w.eachVector([]string{"x"}, func(at []Mem, _ int) {
		x, square := w.load(at[0]), w.vector()
		clamp(x, low, high)
		VMULPS(x, x, square)
		above := w.polynomial(square, 1, 0.133839804, 0.00349899624, 2.06612653e-05, 1.34198259e-08)
		below := w.polynomial(square, 1, 0.467173019, 0.025890207, 0.000329103864, 7.80473096e-07)
		VMULPS(x, above, above)
		VDIVPS(below, above, above)
		VMOVUPS(above, at[0])
	})
}

// exp splits x into n ln 2 + r, and adds n to the exponent of a polynomial in r.
func (w width) exp() {
	defer w.function("exp", "func(x []float32)")()
	const (
		rounder = 3 << 22 // adding it rounds to a whole number, and leaves that in the low bits
		ln2High = 0.693359375
	)
	low, high := w.load(constant(-40)), w.load(constant(80))
	w.eachVector([]string{"x"}, func(at []Mem, _ int) {
		x, shifted, n := w.load(at[0]), w.load(constant(rounder)), w.vector()
		clamp(x, low, high)
		VFMADD231PS(constant(math.Log2E), x, shifted)
		VSUBPS(constant(rounder), shifted, n)
		r := w.vector()
		VMOVAPS(x, r)
		VFNMADD231PS(constant(ln2High), n, r)
		VFNMADD231PS(constant(math.Ln2-ln2High), n, r)
		y := w.polynomial(r, 1, 1, 0.499999934, 0.166665201, 0.0416683942, 0.00836878061, 0.0013814467)
		VPSLLD(U8(23), shifted, shifted)
		VPADDD(constant(1), shifted, shifted)
		VMULPS(shifted, y, y)
		w.keepWhere(y, x, notAtMost, low)
		VMOVUPS(y, at[0])
	})
}

// log splits x into 2^n m with m near 1, and takes ln m as 2 atanh((m-1)/(m+1)).
func (w width) log() {
	defer w.function("log", "func(x []float32)")()
	w.eachVector([]string{"x"}, func(at []Mem, _ int) {
		x, n, m, s := w.load(at[0]), w.vector(), w.vector(), w.vector()
		VPSUBD(constant(math.Sqrt2/2), x, n)
		VPSRAD(U8(23), n, n)
		VPSLLD(U8(23), n, m)
		VPSUBD(m, x, m)
		VCVTDQ2PS(n, n)
		VSUBPS(constant(1), m, s)
		VADDPS(constant(1), m, m)
		VDIVPS(m, s, s)
		VMULPS(s, s, m)
		y := w.polynomial(m, 2, 0.666667769, 0.39977471, 0.298737924)
		VMULPS(s, y, y)
		VFMADD231PS(constant(math.Ln2), n, y)
		VFMADD231PS(constant(0), x, y) // NaN in, NaN out
		VMOVUPS(y, at[0])
	})
}

func (w width) arithmetic() {
	end := w.function("add", "func(sum, x []float32)")
	w.eachVector([]string{"sum", "x"}, func(at []Mem, _ int) {
		sum := w.load(at[0])
		VADDPS(at[1], sum, sum)
		VMOVUPS(sum, at[0])
	})
	end()

	end = w.function("blend", "func(old, x []float32, share float32)")
	share := w.scalar("share")
	w.eachVector([]string{"old", "x"}, func(at []Mem, _ int) {
		old, x := w.load(at[0]), w.load(at[1])
		VSUBPS(old, x, x)
		VFMADD231PS(share, x, old)
		VMOVUPS(old, at[0])
	})
	end()

	end = w.function("normalize", "func(x, mean, scale []float32, limit float32)")
	high, low := w.scalar("limit"), w.zero()
	VSUBPS(high, low, low)
	w.eachVector([]string{"x", "mean", "scale"}, func(at []Mem, _ int) {
		x := w.load(at[0])
		VSUBPS(at[1], x, x)
		VMULPS(at[2], x, x)
		clamp(x, low, high)
		w.flush(x, leastInput)
		VMOVUPS(x, at[0])
	})
	end()

	end = w.function("squares", "func(x []float32, sums *[16]float32)")
	sums := make([]reg.VecVirtual, block/w.lanes)
	for i := range sums {
		sums[i] = w.zero()
	}
	w.eachVector([]string{"x"}, func(at []Mem, part int) {
		x := w.load(at[0])
		w.flush(x, leastGradient)
		VFMADD231PS(x, x, sums[part])
	})
	out := Mem{Base: Load(Param("sums"), GP64())}
	for i, sum := range sums {
		VMOVUPS(sum, out.Offset(i*w.bytes()))
	}
	end()
}

// Smaller values become zero, so that no product is denormal, which is slow on some processors.
const (
	leastInput    = 1e-12
	leastGradient = 1e-15
	leastMean     = 1e-20
	leastSquare   = 1e-34
)

// optimizers emits Adam's step. With no momentum and no bias correction it is RMSprop's.
func (w width) optimizers() {
	defer w.function("descend", "func(params, grad, mean, square []float32, step *[8]float32)")()
	step := Mem{Base: Load(Param("step"), GP64())}
	var scalars [8]reg.VecVirtual
	for i := range scalars {
		scalars[i] = w.broadcast(step.Offset(4 * i))
	}
	clip, keepMean, addMean, keepSquare, addSquare, unbias, epsilon, rate :=
		scalars[0], scalars[1], scalars[2], scalars[3], scalars[4], scalars[5], scalars[6], scalars[7]
	w.eachVector([]string{"params", "grad", "mean", "square"}, func(at []Mem, _ int) {
		g, mean, square := w.vector(), w.vector(), w.vector()
		VMULPS(at[1], clip, g)
		w.flush(g, leastGradient)
		VMULPS(at[2], keepMean, mean)
		VFMADD231PS(g, addMean, mean)
		w.flush(mean, leastMean)
		VMOVUPS(mean, at[2])
		VMULPS(g, g, g)
		VMULPS(at[3], keepSquare, square)
		VFMADD231PS(g, addSquare, square)
		w.flush(square, leastSquare)
		VMOVUPS(square, at[3])
		VSQRTPS(square, square)
		VFMADD213PS(epsilon, unbias, square)
		VDIVPS(square, mean, mean)
		VFNMADD213PS(at[0], rate, mean)
		VMOVUPS(mean, at[0])
	})
}

// peak runs nothing but independent multiply-adds, to measure the processor's limit.
func (w width) peak() {
	defer w.function("peak", "func(rounds int)")()
	rounds, x := Load(Param("rounds"), GP64()), w.load(constant(1e-3))
	var sums [12]reg.VecVirtual
	for i := range sums {
		sums[i] = w.zero()
	}
	Label("round")
	for _, sum := range sums {
		VFMADD231PS(x, x, sum)
	}
	DECQ(rounds)
	JNZ(LabelRef("round"))
}
