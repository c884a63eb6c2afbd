package cpu

import (
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
)

// attention is a compiled compute.AttentionPool. It works on the elements of all a block's rows together.
type attention struct {
	compute.AttentionPool
	*routine
	place                                 int            // among a block's sets
	nothing                               compute.Tensor // the scratch area for the weight of no element
	inStride, width, heads, weightsStride int
}

// elements are those present in a block, one after another. Their memory grows as it is needed.
type elements struct {
	ends                      []int // of each row's
	codes                     []uint32
	inputs, features, weights []float32
	featureGrads, scoreGrads  []float32
}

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

func (r *routine) attention(op compute.AttentionPool) *attention {
	if known, ok := r.shared[op.Out].(*attention); ok {
		return known
	}
	heads := op.Scores.Rows
	a := &attention{
		AttentionPool: op, routine: r, place: r.sets, nothing: r.reserve(kernel.Pad(heads)),
		inStride: kernel.Pad(len(op.Set.Element.Floats)), width: heads * compute.HeadWidth, heads: heads, weightsStride: kernel.Pad(heads),
	}
	r.sets, r.shared[op.Out] = r.sets+1, a
	return a
}

func (r *routine) attend(op compute.AttentionPool) func(*block) {
	a := r.attention(op)
	scorer, zeros := r.transposed(op.Params, op.Scores, a.weightsStride), kernel.Aligned(a.width)
	return func(b *block) {
		e := &b.sets[a.place]
		out := b.areas[op.Out][:len(b.rows)*a.width]
		clear(out)
		count := a.gather(b, e)
		if count == 0 {
			return
		}
		a.embed(b, e, count)
		b.product = kernel.Product{
			Rows: count, Columns: a.heads, Depth: a.width, A: e.features, ARow: a.width, ADepth: 1,
			B: b.transposed[scorer], BRow: a.weightsStride, C: e.weights, CRow: a.weightsStride, Start: zeros,
		}
		r.kernels.Gemm(&b.product)
		a.softmax(b, e)
		for i := range b.rows {
			first, end := e.of(i)
			for h := 0; h < a.heads && end > first; h++ {
				b.product = kernel.Product{
					Rows: 1, Columns: compute.HeadWidth, Depth: end - first, A: e.weights[first*a.weightsStride+h:], ADepth: a.weightsStride,
					B: e.features[first*a.width+h*compute.HeadWidth:], BRow: a.width, C: out[i*a.width+h*compute.HeadWidth:], Start: zeros,
				}
				r.kernels.Gemm(&b.product)
			}
		}
	}
}

// gather reads the elements that are present, and counts them.
func (a *attention) gather(b *block, e *elements) (count int) {
	from, in := floats(a.From.Raw).Data, a.Set.Element
	e.ends, e.codes = e.ends[:0], e.codes[:0]
	for _, row := range b.rows {
		count += int(from[int(row)*a.From.Inputs.Size+a.Set.At])
		e.ends = append(e.ends, count)
	}
	e.inputs, e.features, e.weights = room(e.inputs, count*a.inStride), room(e.features, count*a.width), room(e.weights, count*a.weightsStride)
	inputs := e.inputs
	for _, row := range b.rows {
		for raw := a.Set.Present(from[int(row)*a.From.Inputs.Size:]); len(raw) > 0; raw, inputs = raw[in.Size:], inputs[a.inStride:] {
			for j, at := range in.Floats {
				inputs[j] = raw[at]
			}
			for _, category := range in.Categories {
				e.codes = append(e.codes, uint32(int(raw[category.At])+category.Shift))
			}
		}
	}
	mean, scale := floats(a.From.Mean).Data[a.Set.StatsAt:], floats(a.From.Scale).Data[a.Set.StatsAt:]
	if a.inStride > 0 {
		a.kernels.Normalize(e.inputs, mean[:a.inStride], scale, a.From.Limit)
	}
	return count
}

func (a *attention) embed(b *block, e *elements, count int) {
	params, categories := floats(a.Params).Data, len(a.Set.Element.Categories)
	for i := range b.rows {
		for j, end := e.of(i); j < end; j++ {
			features := e.features[j*a.width:][:a.width]
			copy(features, a.row(b, a.In, i))
			if categories > 0 {
				a.kernels.Gather(features, params[a.Embedding.Offset:][:a.Embedding.Rows*a.width], e.codes[j*categories:][:categories])
			}
		}
	}
	b.product = kernel.Product{
		Rows: count, Columns: a.width, Depth: a.Weights.Rows, A: e.inputs, ARow: a.inStride, ADepth: 1,
		B: params[a.Weights.Offset:], BRow: a.width, C: e.features, CRow: a.width, Start: e.features, StartRow: a.width,
	}
	a.activate(b, a.Nonlinearity, e.features, params[a.Scores.Offset:])
}

// softmax turns the scores into weights, which leave some to no element.
func (a *attention) softmax(b *block, e *elements) {
	stride := a.weightsStride
	nothing := b.areas[a.nothing][:len(b.rows)*stride]
	for i := range b.rows {
		first, end := e.of(i)
		for h := range a.heads {
			highest := float32(0)
			for j := first; j < end; j++ {
				highest = max(highest, e.weights[j*stride+h])
			}
			for j := first; j < end; j++ {
				e.weights[j*stride+h] -= highest
			}
			nothing[i*stride+h] = -highest
		}
	}
	a.kernels.Exp(e.weights)
	a.kernels.Exp(nothing)
	for i := range b.rows {
		first, end := e.of(i)
		for h := range a.heads {
			total := nothing[i*stride+h]
			for j := first; j < end; j++ {
				total += e.weights[j*stride+h]
			}
			for j := first; j < end; j++ {
				e.weights[j*stride+h] /= total
			}
		}
	}
}

func (r *routine) attendGradient(op compute.AttentionPool, back compute.Backward) func(*block) {
	a := r.attention(op)
	params, categories := floats(op.Params), len(op.Set.Element.Categories)
	return func(b *block) {
		e := &b.sets[a.place]
		count, contextGrad := e.ends[len(e.ends)-1], b.areas[back.InGrad][:len(b.rows)*a.width]
		clear(contextGrad)
		if count == 0 {
			return
		}
		e.featureGrads, e.scoreGrads = room(e.featureGrads, count*a.width), room(e.scoreGrads, count*a.weightsStride)
		a.unpool(b, e, b.areas[back.OutGrad])
		if !back.Frozen {
			r.accumulate(b, op.Scores, count, e.scoreGrads, a.weightsStride, e.features, op.Scores.Stride())
		}
		b.product = kernel.Product{
			Rows: count, Columns: a.width, Depth: a.heads, A: e.scoreGrads, ARow: a.weightsStride, ADepth: 1,
			B: params.Data[op.Scores.Offset:], BRow: a.width, C: e.featureGrads, CRow: a.width, Start: e.featureGrads, StartRow: a.width,
			Epilogue: slopes[op.Nonlinearity], Aux: e.features,
		}
		r.kernels.Gemm(&b.product)
		if op.Weights.Rows > 0 && !back.Frozen {
			r.accumulate(b, op.Weights, count, e.inputs, a.inStride, e.featureGrads, op.Weights.Stride())
		}
		for i := range b.rows {
			for j, end := e.of(i); j < end; j++ {
				grad := e.featureGrads[j*a.width:][:a.width]
				r.kernels.Add(contextGrad[i*a.width:][:a.width], grad)
				if categories > 0 && !back.Frozen {
					r.kernels.Scatter(grad, b.gradient[op.Embedding.Offset:][:op.Embedding.Rows*a.width], e.codes[j*categories:][:categories])
				}
			}
		}
	}
}

// unpool finds the gradient in each score, and the part of each feature's that does not come through a score.
func (a *attention) unpool(b *block, e *elements, outGrad []float32) {
	type head = [compute.HeadWidth]float32
	for i := range b.rows {
		first, end := e.of(i)
		for h := range a.heads {
			at := h * compute.HeadWidth
			grad, out := (*head)(outGrad[i*a.width+at:]), (*head)(b.areas[a.Out][i*a.width+at:])
			for j := first; j < end; j++ {
				features, featureGrads := (*head)(e.features[j*a.width+at:]), (*head)(e.featureGrads[j*a.width+at:])
				weight, gain := e.weights[j*a.weightsStride+h], float32(0)
				for k, g := range grad {
					featureGrads[k], gain = weight*g, gain+g*(features[k]-out[k])
				}
				e.scoreGrads[j*a.weightsStride+h] = weight * gain
			}
		}
	}
}
