package vulkan

import "github.com/surefoot-rl/surefoot/internal/compute"

// summand gives room for some parts of a matrix's gradient, which sumUp adds in order.
func (p *plan) summand(m compute.Matrix, parts int) span {
	size := m.Rows * m.Stride()
	s := p.take(&p.parts, parts*size)
	p.summands = append(p.summands, m.Offset/4, size/4, s.first/4, parts)
	return s
}

// sumColumns adds every row of grad to the gradient of a row of parameters. If grad is wider, it is
// a feature map, and each of its positions counts as a row.
func (p *plan) sumColumns(to compute.Matrix, grad span) {
	positions := grad.words / (p.rows.max * to.Stride())
	layers := min(divideUp(p.rows.max*positions, 256), 64*min(positions, 4))
	p.add(call{
		shader: shader{name: "sum_columns"}, over: p.rows, reads: spans(grad), writes: spans(p.summand(to, layers)),
		groups: [3]int{to.Stride() / 16, 1, layers}, work: threadWork / 4 * float64(grad.words),
	}, to.Columns, positions)
}

// embeddingBackward adds each row of grad to the gradient of the rows of a table that its indices name.
func (p *plan) embeddingBackward(over extent, to compute.Matrix, categories int, indices, grad span) {
	if categories == 0 {
		return
	}
	const maxWords = 4 << 20
	layers := max(1, min(over.max/32, 2*p.fullGPU, maxWords/(to.Rows*to.Stride())))
	tables := p.summand(to, layers)
	p.dispatch("clear", p.rows, tables.words/4, nil, spans(tables), tables.words/4)
	p.add(call{
		shader: shader{name: "embedding_backward"}, over: over, reads: spans(indices, grad), writes: spans(tables),
		groups: grid(divideUp(categories*to.Columns, 256), layers),
		work:   threadWork * float64(categories) * float64(grad.words),
	}, to.Columns, categories, to.Rows)
}

// sumUp gathers the means and the gradient, once every row operation is done.
func (p *plan) sumUp() {
	if means := p.program.Means; len(means) > 0 {
		var list []int
		for _, m := range means {
			list = append(list, p.tensor(m.Of).first, int(m.To))
		}
		p.means = p.take(&p.runMeans, len(means))
		p.add(call{
			shader: shader{name: "means"}, over: p.rows, reads: spans(p.constant(list), p.all(&p.scratch)),
			writes: spans(whole(p.program.Stats), p.means), groups: grid(len(means), 1),
		})
	}
	if gradient := p.program.Gradient; gradient != nil {
		quads := gradient.Len() / 4
		groups := grid(divideUp(quads, 64), 1)
		p.squares = p.take(&p.scratch, groups[0]*groups[1])
		p.add(call{
			shader: shader{name: "gather_gradient"}, over: p.rows, reads: spans(p.constant(p.summands), p.all(&p.parts)),
			writes: spans(whole(gradient), p.squares), groups: groups,
		}, quads, len(p.summands)/4)
	}
}

// all is what has been taken of a storage.
func (p *plan) all(s *storage) span {
	if p.used[s] == 0 {
		return span{}
	}
	return span{s, 0, p.used[s]}
}

func (p *plan) adam(op compute.Adam) {
	scalars := p.take(&p.scratch, 4)
	stats, size := p.program.Stats, op.Params.Len()
	reads := spans(p.squares, p.means, whole(op.Rate))
	p.dispatch("adam_scalars", p.rows, 1, reads, spans(whole(op.BetaPowers), whole(stats), scalars),
		p.squares.words, p.means.words, op.Beta1, op.Beta2, op.MaxNorm, stats != nil)
	reads = spans(scalars, whole(p.program.Gradient))
	p.dispatch("adam_step", p.rows, size, reads, spans(whole(op.Params), whole(op.M), whole(op.V)),
		size, op.Beta1, 1-op.Beta1, op.Beta2, 1-op.Beta2, op.Epsilon)
}
