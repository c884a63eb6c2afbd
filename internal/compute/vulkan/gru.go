package vulkan

import "github.com/surefoot-rl/surefoot/internal/compute"

// gruState is what a compute.GRU saves for its backward pass: the state before each row, that state's product with
// the weights, and the gates.
type gruState struct{ before, products, gates span }

// gru takes one step of every sequence at a time.
func (p *plan) gru(op compute.GRU) {
	n := op.Weights.Rows
	g := gruState{before: p.area(p.rows, n), products: p.area(p.rows, 3*n), gates: p.area(p.rows, 3*n)}
	p.saved[op.Out] = g
	p.load(g.before, whole(op.State), n)
	threads := divideUp(p.rows.max, p.sequenceLength) * n
	for phase := range min(p.sequenceLength, p.rows.max) {
		p.multiply(product{
			over: p.rows, a: g.before, params: op.Params, b: op.Weights, c: g.products,
			phase: phase, period: p.sequenceLength,
		})
		reads := spans(p.order(), whole(op.Continues), p.tensor(op.In), g.products)
		writes := spans(g.before, g.gates, p.tensor(op.Out))
		p.dispatch("gru_forward", p.rows, threads, reads, writes, n, phase, p.sequenceLength)
	}
}

func (p *plan) gruBackward(op compute.GRU, back compute.Backward) {
	g, n := p.saved[op.Out].(gruState), op.Weights.Rows
	productGrad, beforeGrad := p.area(p.rows, 3*n), p.area(p.rows, n)
	threads := divideUp(p.rows.max, p.sequenceLength) * n
	for phase := min(p.sequenceLength, p.rows.max) - 1; phase >= 0; phase-- {
		reads := spans(p.order(), whole(op.Continues), g.before, g.products, g.gates, p.tensor(back.OutGrad))
		writes := spans(p.tensor(back.InGrad), productGrad, beforeGrad)
		p.dispatch("gru_backward", p.rows, threads, reads, writes, n, phase, p.sequenceLength)
		if phase > 0 {
			p.multiply(product{
				over: p.rows, a: productGrad, params: op.Params, b: op.Weights, form: bTransposed, c: beforeGrad,
				start: fromC, phase: phase, period: p.sequenceLength,
			})
		}
	}
	if !back.Frozen {
		p.accumulate(p.rows, op.Weights, g.before, productGrad)
	}
}
