package cpu

import (
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
)

// attention is a compiled compute.AttentionPool. It works on the elements of all a block's rows together.
type attention struct {
	compute.AttentionPool
	*executable
	place                                 int            // among a block's sets
	nothing                               compute.Tensor // the scratch area for the weight of no element
	inStride, width, heads, weightsStride int
}

// elements are those present in a block, one after another. Their memory grows as it is needed.
type elements struct {
	ends                      []int // of each row's
	indices                   []uint32
	inputs, features, weights []float32
	featureGrads, scoreGrads  []float32
}

func (e *elements) count() int { return e.ends[len(e.ends)-1] }

// of gives the range of a row's elements.
func (e *elements) of(row int) (first, end int) {
	if row > 0 {
		first = e.ends[row-1]
	}
	return first, e.ends[row]
}

func room(x []float32, n int) []float32 {
	if n > cap(x) {
		x = kernel.Aligned(kernel.Pad(n + n/4))
	}
	return x[:n]
}

func (e *executable) attentionPool(op compute.AttentionPool) func(*block) {
	heads := op.Scores.Rows
	a := &attention{
		AttentionPool: op, executable: e, place: e.sets, nothing: e.reserve(kernel.Pad(heads)),
		inStride: kernel.Pad(len(op.Set.Element.Floats)), width: heads * compute.HeadWidth,
		heads: heads, weightsStride: kernel.Pad(heads),
	}
	e.sets++
	e.saved[op.Out] = a
	e.work += op.Set.MaxElements * a.width * (op.Weights.Rows + 2*kernel.Block) // as if it were half full
	scorer, zeros := e.transposed(op.Params, op.Scores, a.weightsStride), kernel.Aligned(a.width)
	return func(b *block) {
		set := &b.sets[a.place]
		out := b.areas[op.Out][:len(b.rows)*a.width]
		clear(out)
		count := a.gather(b, set)
		if count == 0 {
			return
		}
		a.embed(b, set, count)
		b.product = kernel.Product{
			Rows: count, Columns: a.heads, Depth: a.width, A: set.features, ARow: a.width, ADepth: 1,
			B: e.weights(b, scorer), BRow: a.weightsStride, C: set.weights, CRow: a.weightsStride, Start: zeros,
		}
		e.kernels.Gemm(&b.product)
		a.softmax(b, set)
		for i := range b.rows {
			first, end := set.of(i)
			for h := 0; h < a.heads && end > first; h++ {
				b.product = kernel.Product{
					Rows: 1, Columns: compute.HeadWidth, Depth: end - first,
					A: set.weights[first*a.weightsStride+h:], ADepth: a.weightsStride,
					B: set.features[first*a.width+h*compute.HeadWidth:], BRow: a.width,
					C: out[i*a.width+h*compute.HeadWidth:], Start: zeros,
				}
				e.kernels.Gemm(&b.product)
			}
		}
	}
}

// gather reads the elements that are present, and counts them.
func (a *attention) gather(b *block, set *elements) (count int) {
	from, size, in := floats(a.From.Raw).Data, a.From.Inputs.Size, a.Set.Element
	set.ends, set.indices = set.ends[:0], set.indices[:0]
	for _, row := range b.rows {
		count += int(from[int(row)*size+a.Set.At])
		set.ends = append(set.ends, count)
	}
	set.inputs = room(set.inputs, count*a.inStride)
	set.features = room(set.features, count*a.width)
	set.weights = room(set.weights, count*a.weightsStride)
	inputs := set.inputs
	for _, row := range b.rows {
		for raw := a.Set.Present(from[int(row)*size:]); len(raw) > 0; raw, inputs = raw[in.Size:], inputs[a.inStride:] {
			pickFloats(inputs, raw, in.Floats)
			for _, category := range in.Categories {
				set.indices = append(set.indices, uint32(int(raw[category.At])+category.Shift))
			}
		}
	}
	mean, scale := floats(a.From.Mean).Data[a.Set.StatsAt:], floats(a.From.Scale).Data[a.Set.StatsAt:]
	if a.inStride > 0 {
		a.kernels.Normalize(set.inputs, mean[:a.inStride], scale, a.From.Limit)
	}
	return count
}

// embed finds each element's features.
func (a *attention) embed(b *block, set *elements, count int) {
	params, categories := floats(a.Params).Data, len(a.Set.Element.Categories)
	table := params[a.Embedding.Offset:][:a.Embedding.Rows*a.width]
	for i := range b.rows {
		for j, end := set.of(i); j < end; j++ {
			features := set.features[j*a.width:][:a.width]
			copy(features, a.row(b, a.In, i))
			if categories > 0 {
				a.kernels.Gather(features, table, set.indices[j*categories:][:categories])
			}
		}
	}
	b.product = kernel.Product{
		Rows: count, Columns: a.width, Depth: a.Weights.Rows, A: set.inputs, ARow: a.inStride, ADepth: 1,
		B: params[a.Weights.Offset:], BRow: a.width, C: set.features, CRow: a.width,
		Start: set.features, StartRow: a.width, Epilogue: activations[a.Nonlinearity],
	}
	a.multiply(b, params[a.Scores.Offset:])
	if a.Nonlinearity == compute.Tanh {
		a.kernels.Tanh(set.features)
	}
}

// softmax turns the scores into weights, which leave some to no element.
func (a *attention) softmax(b *block, set *elements) {
	stride := a.weightsStride
	nothing := b.areas[a.nothing][:len(b.rows)*stride]
	for i := range b.rows {
		first, end := set.of(i)
		for h := range a.heads {
			highest := float32(0)
			for j := first; j < end; j++ {
				highest = max(highest, set.weights[j*stride+h])
			}
			for j := first; j < end; j++ {
				set.weights[j*stride+h] -= highest
			}
			nothing[i*stride+h] = -highest
		}
	}
	a.kernels.Exp(set.weights)
	a.kernels.Exp(nothing)
	for i := range b.rows {
		first, end := set.of(i)
		for h := range a.heads {
			total := nothing[i*stride+h]
			for j := first; j < end; j++ {
				total += set.weights[j*stride+h]
			}
			for j := first; j < end; j++ {
				set.weights[j*stride+h] /= total
			}
		}
	}
}

func (e *executable) attentionPoolBackward(op compute.AttentionPool, back compute.Backward) {
	a, params := e.saved[op.Out].(*attention), floats(op.Params)
	e.work += 2 * op.Set.MaxElements * a.width * (op.Weights.Rows + 2*kernel.Block)
	e.addStep(func(b *block) {
		set, contextGrad := &b.sets[a.place], b.areas[back.InGrad][:len(b.rows)*a.width]
		clear(contextGrad)
		set.featureGrads = room(set.featureGrads, set.count()*a.width)
		set.scoreGrads = room(set.scoreGrads, set.count()*a.weightsStride)
		a.poolBackward(b, set, b.areas[back.OutGrad])
		b.product = kernel.Product{
			Rows: set.count(), Columns: a.width, Depth: a.heads, A: set.scoreGrads, ARow: a.weightsStride, ADepth: 1,
			B: params.Data[op.Scores.Offset:], BRow: a.width, C: set.featureGrads, CRow: a.width,
			Start: set.featureGrads, StartRow: a.width, Epilogue: slopes[op.Nonlinearity], Aux: set.features,
		}
		e.kernels.Gemm(&b.product)
		for i := range b.rows {
			for j, end := set.of(i); j < end; j++ {
				e.kernels.Add(contextGrad[i*a.width:][:a.width], set.featureGrads[j*a.width:])
			}
		}
	})
	if !back.Frozen {
		a.addSums()
	}
}

func (a *attention) addSums() {
	add := func(to compute.Matrix, of func(*block, *elements)) {
		if to.Rows > 0 {
			a.addSum(sum{to: to, add: func(b *block, _, _ int) { of(b, &b.sets[a.place]) }})
		}
	}
	add(a.Scores, func(b *block, set *elements) {
		grads, features := strided{set.scoreGrads, a.weightsStride}, strided{set.features, a.width}
		a.accumulate(b, a.Scores, set.count(), grads, features, a.kernels.Gemm)
	})
	add(a.Weights, func(b *block, set *elements) {
		inputs, grads := strided{set.inputs, a.inStride}, strided{set.featureGrads, a.width}
		a.accumulate(b, a.Weights, set.count(), inputs, grads, a.kernels.Gemm)
	})
	add(a.Embedding, func(b *block, set *elements) {
		table, categories := b.gradient[a.Embedding.Offset:][:a.Embedding.Rows*a.width], len(a.Set.Element.Categories)
		for j := range set.count() {
			a.kernels.Scatter(set.featureGrads[j*a.width:][:a.width], table, set.indices[j*categories:][:categories])
		}
	})
}

// poolBackward finds the gradient in each score, and the part of each feature's that does not come through a score.
func (a *attention) poolBackward(b *block, set *elements, outGrad []float32) {
	type head = [compute.HeadWidth]float32
	for i := range b.rows {
		first, end := set.of(i)
		for h := range a.heads {
			at := h * compute.HeadWidth
			grad, out := (*head)(outGrad[i*a.width+at:]), (*head)(b.areas[a.Out][i*a.width+at:])
			for j := first; j < end; j++ {
				features, featureGrads := (*head)(set.features[j*a.width+at:]), (*head)(set.featureGrads[j*a.width+at:])
				weight, gain := set.weights[j*a.weightsStride+h], float32(0)
				for k, g := range grad {
					featureGrads[k], gain = weight*g, gain+g*(features[k]-out[k])
				}
				set.scoreGrads[j*a.weightsStride+h] = weight * gain
			}
		}
	}
}
