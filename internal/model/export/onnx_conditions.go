package export

// A condition is a tensor of booleans. For Unity it is of floats that are 0 or 1, as ML-Agents' own mask is.

func (g *graph) less(a, b string) string { return g.condition(g.op("Less", a, b)) }

func (g *graph) greater(a, b string) string { return g.condition(g.op("Greater", a, b)) }

func (g *graph) condition(booleans string) string {
	if g.forUnity {
		return g.cast(booleans, "float32")
	}
	return booleans
}

func (g *graph) and(a, b string) string {
	if g.forUnity {
		return g.op("Mul", a, b)
	}
	return g.op("And", a, b)
}

// where picks from two tensors. For Unity, both must be finite.
func (g *graph) where(condition, ifSo, ifNot string) string {
	if g.forUnity {
		not := g.less(condition, g.scalar(0.5))
		return g.op("Add", g.op("Mul", condition, ifSo), g.op("Mul", not, ifNot))
	}
	return g.op("Where", condition, ifSo, ifNot)
}

// matches gives floats: 1 where two whole numbers are equal, and 0 elsewhere.
func (g *graph) matches(a, b string) string {
	if g.forUnity { // whose opset has no Equal for floats
		return g.less(g.op("Abs", g.op("Sub", a, b)), g.scalar(0.5))
	}
	return g.cast(g.op("Equal", a, b), "float32")
}
