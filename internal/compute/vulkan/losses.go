package vulkan

import (
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/vulkan/vk"
)

// figureWords is what each workgroup of a loss reports.
const figureWords = 8

// lossOf calls a shader that includes loss.glsl. It has workgroups enough to leave no gap among the figures.
func (p *plan) lossOf(name string, reads, writes []span, arguments ...any) {
	groups := roundUp(divideUp(p.rows.most, 64), vk.Alignment/figureWords)
	p.add(call{
		shader: shader{name: name}, over: p.rows, reads: reads, writes: append(writes, p.take(&p.figures, groups*figureWords)),
		groups: grid(groups, 1), work: threadWork * float64(writes[0].words),
	}, arguments...)
}

// ends lists where each choice's options end.
func (p *plan) ends(heads compute.Heads) span {
	var ends []int
	end := 0
	for _, options := range heads.Discrete {
		end += options
		ends = append(ends, end)
	}
	return p.constant(ends)
}

func (p *plan) policyLoss(op compute.PolicyLoss) {
	h, spreadGrad := op.Heads, p.area(p.rows, op.Heads.Continuous)
	p.lossOf("policy_loss",
		spans(p.order(), p.ends(h), p.tensor(op.Out), whole(op.Mask), whole(op.Params), whole(op.Action), whole(op.OldLogProb), whole(op.Advantage)),
		spans(p.tensor(op.Grad), spreadGrad, p.tensor(op.Loss)),
		compute.Pad(p.width(op.Out)), len(h.Discrete), h.Logits(), h.Continuous, op.LogStd.Offset, op.Clip, op.EntropyWeight, op.Imitate, op.Loss != 0)
	if h.Continuous > 0 && !op.Imitate {
		p.sumColumns(op.LogStd, spreadGrad)
	}
}

func (p *plan) valueLoss(op compute.ValueLoss) {
	p.lossOf("value_loss", spans(p.order(), p.tensor(op.Out), whole(op.Target)), spans(p.tensor(op.Grad), p.tensor(op.Loss)), op.Weight, op.Loss != 0)
}

func (p *plan) qLoss(op compute.QLoss) {
	p.lossOf("q_loss",
		spans(p.order(), p.ends(op.Heads), p.tensor(op.Out), p.tensor(op.NextOnline), p.tensor(op.NextTarget),
			whole(op.Mask), whole(op.NextMask), whole(op.Action), whole(op.Return), whole(op.Discount), whole(op.Weight)),
		spans(p.tensor(op.Grad), whole(op.TDError)),
		p.width(op.Out), len(op.Heads.Discrete), op.Heads.MaskWords(), op.Duelling)
}

func (p *plan) squash(op compute.TanhNormal) {
	p.each("squash", p.rows, p.rows.most, spans(p.order(), p.tensor(op.Out), whole(op.Draws), whole(op.Noise)), spans(p.tensor(op.Action), p.tensor(op.LogProb)),
		p.width(op.Action), op.Low, op.High, op.Noise != nil)
}

func (p *plan) squashGradient(op compute.TanhNormalGradient) {
	temperatureGrad := p.area(p.rows, 1)
	p.lossOf("squash_gradient",
		spans(p.order(), p.tensor(op.Out), whole(op.Draws), whole(op.Params), p.tensor(op.Action), p.tensor(op.LogProb), p.tensor(op.ActionGrad)),
		spans(p.tensor(op.Grad), temperatureGrad),
		p.width(op.Action), op.Log.Offset, op.Low, op.High, op.TargetEntropy)
	p.sumColumns(op.Log, temperatureGrad)
}

func (p *plan) softValueLoss(op compute.SoftQLoss) {
	p.lossOf("soft_value_loss",
		spans(p.order(), whole(op.Params), p.tensor(op.Out[0]), p.tensor(op.Out[1]), p.tensor(op.Next[0]), p.tensor(op.Next[1]),
			p.tensor(op.NextLogProb), whole(op.Return), whole(op.Discount)),
		spans(p.tensor(op.Grad[0]), p.tensor(op.Grad[1])),
		op.Log.Offset)
}

func (p *plan) lesserValueLoss(op compute.MinQLoss) {
	p.lossOf("lesser_value_loss", spans(p.tensor(op.Out[0]), p.tensor(op.Out[1])), spans(p.tensor(op.Grad[0]), p.tensor(op.Grad[1])))
}
