package main

// images are the kernels that convolution and pooling need, beside products.
func (w writer) images() {
	end := w.function("widen", "func(to *float32, from *byte, mean *float32, scale float32, blocks int)")
	to, from := w.cursor("to"), w.cursor("from")
	mean, scale := w.cursor("mean"), w.scalar("scale")
	w.repeat("blocks", func() {
		for i := range block / w.size.lanes {
			v := w.widen(from.at(i * w.size.lanes))
			w.toFloat(v)
			w.apply(subtract, v, v, mean.at(i*w.size.bytes()))
			w.apply(multiply, v, v, scale)
			w.store(to.at(i*w.size.bytes()), v)
		}
		to.skip(4 * block)
		mean.skip(4 * block)
		from.skip(block)
	})
	end()

	end = w.function("reluSlope", "func(grad, y []float32)")
	zero := w.zero()
	w.eachVector([]string{"grad", "y"}, func(at []operand, _ int) {
		grad := w.load(at[0])
		w.keepWhere(grad, w.load(at[1]), greater, zero)
		w.store(at[0], grad)
	})
	end()

	end = w.function("maximum", "func(largest, x []float32)")
	w.eachVector([]string{"largest", "x"}, func(at []operand, _ int) {
		largest := w.load(at[0])
		w.atLeast(largest, w.load(at[1]))
		w.store(at[0], largest)
	})
	end()

	end = w.function("claim", "func(left, sum, x, largest []float32)")
	w.eachVector([]string{"left", "sum", "x", "largest"}, func(at []operand, _ int) {
		left := w.load(at[0])
		taken := w.load(left)
		w.keepWhere(taken, w.load(at[2]), notLess, at[3])
		w.apply(subtract, left, left, taken)
		w.apply(add, taken, taken, at[1])
		w.store(at[0], left)
		w.store(at[1], taken)
	})
	end()
}
