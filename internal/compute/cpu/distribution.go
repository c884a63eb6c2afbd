package cpu

import (
	"math"

	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
)

const (
	forbidden    = -1e30 // a logit whose exp is exactly 0, and whose product with 0 is 0
	halfLogTwoPi = 0.9189385332046727
)

// distribution is a compiled compute.Distribution.
type distribution struct {
	compute.Distribution
	kernels *kernel.Set
	mask    *Buffer[uint32]
	params  *Buffer[float32]

	logits, maskWords, stride int
	shifted, weight           compute.Tensor // scratch areas
	total, logTotal, stds     compute.Tensor
	masks                     compute.Tensor
}

// softmax is a block's categoricals. Its rows are not padded. Option j of a choice has
// probability weight[j]/total, and log-probability shifted[j]-logTotal.
type softmax struct {
	shifted, weight []float32 // for each option
	total, logTotal []float32 // for each choice
}

func (e *executable) distribution(d compute.Distribution) *distribution {
	logits, choices := d.Heads.Logits(), len(d.Heads.Discrete)
	_, stride := e.shape(d.Out)
	return &distribution{
		Distribution: d, kernels: e.kernels, mask: uint32s(d.Mask), params: floats(d.Params),
		logits: logits, maskWords: d.Heads.MaskWords(), stride: stride,
		shifted: e.reserve(logits), weight: e.reserve(logits),
		total: e.reserve(choices), logTotal: e.reserve(choices), stds: e.reserve(d.Heads.Continuous),
		masks: e.reserve(d.Heads.MaskWords()),
	}
}

func legal(mask []uint32, option int) bool { return mask[option>>5]>>(option&31)&1 != 0 }

// softmax works on the logits times sharpness.
func (d *distribution) softmax(b *block, sharpness float32) softmax {
	s := softmax{b.areas[d.shifted], b.areas[d.weight], b.areas[d.total], b.areas[d.logTotal]}
	if d.logits == 0 {
		return s
	}
	rows, choices, at := len(b.rows), len(d.Heads.Discrete), 0
	masks := gather(b.uint32s(d.masks), d.mask.Data, b.rows, d.maskWords)
	for _, options := range d.Heads.Discrete {
		d.shift(s.shifted, b.areas[d.Out], masks, at, options, sharpness)
		at += options
	}
	used := kernel.Pad(rows * d.logits)
	copy(s.weight[:used], s.shifted)
	d.kernels.Exp(s.weight[:used])
	at = 0
	for c, options := range d.Heads.Discrete {
		sumEach(s.total[c:], choices, s.weight[at:], d.logits, rows, options)
		at += options
	}
	choice := rows * choices
	copy(s.logTotal[:kernel.Pad(choice)], s.total)
	d.kernels.Log(s.logTotal[:kernel.Pad(choice)])
	return s
}

// shift measures one choice's legal logits from the highest, in every row.
func (d *distribution) shift(to, out []float32, masks []uint32, first, options int, sharpness float32) {
	logits, stride, words := d.logits, d.stride, d.maskWords
	all := uint32(1)<<(first+options) - uint32(1)<<first
	for i := range len(masks) / words {
		shifted, row := to[i*logits+first:][:options], out[i*stride+first:][:options]
		if words == 1 && masks[i]&all == all {
			highest := ranked(row[0])
			for _, v := range row[1:] {
				highest = max(highest, ranked(v))
			}
			for j, v := range row {
				shifted[j] = (v - unranked(highest)) * sharpness
			}
			continue
		}
		mask, highest := masks[i*words:], int32(math.MinInt32)
		for j, v := range row {
			if legal(mask, first+j) {
				highest = max(highest, ranked(v))
			}
		}
		for j, v := range row {
			shifted[j] = forbidden
			if legal(mask, first+j) {
				shifted[j] = (v - unranked(highest)) * sharpness
			}
		}
	}
}

// ranked gives an integer that sorts as the number does, since the largest of those is far quicker to find.
func ranked(v float32) int32 {
	bits := int32(math.Float32bits(v))
	return bits ^ bits>>31&math.MaxInt32
}

func unranked(rank int32) float32 { return math.Float32frombits(uint32(rank ^ rank>>31&math.MaxInt32)) }

func sumEach(to []float32, toStride int, from []float32, stride, rows, width int) {
	for i := range rows {
		sum := float32(0)
		for _, v := range from[i*stride:][:width] {
			sum += v
		}
		to[i*toStride] = sum
	}
}

// gaussian gives each real's std, and the log-density at the mean.
func (d *distribution) gaussian(b *block) (stds []float32, peak float32) {
	if d.Heads.Continuous == 0 {
		return nil, 0
	}
	stds = b.areas[d.stds][:kernel.Pad(d.Heads.Continuous)]
	copy(stds, d.params.Data[d.LogStd.Offset:])
	for _, logStd := range stds[:d.Heads.Continuous] {
		peak -= logStd + halfLogTwoPi
	}
	d.kernels.Exp(stds)
	return stds[:d.Heads.Continuous], peak
}

func (e *executable) sample(op compute.Sample) func(*block) {
	d := e.distribution(op.Distribution)
	draws, noises, actions, logProbs := floats(op.Draws), floats(op.Noise), floats(op.Action), floats(op.LogProb)
	size, choices := op.Heads.Size(), len(op.Heads.Discrete)
	return func(b *block) {
		noise, sharpness := noises.Data[0], float32(1)
		if noise > 0 {
			sharpness = 1 / max(noise, 1e-6)
		}
		s := d.softmax(b, sharpness)
		stds, peak := d.gaussian(b)
		at, choice := 0, 0
		for i, row := range b.rows {
			draw, action := draws.Data[int(row)*size:][:size], actions.Data[int(row)*size:][:size]
			logProb := peak
			for c, options := range op.Heads.Discrete {
				var picked int
				if noise > 0 {
					picked = pick(s.weight[at:at+options], draw[c]*s.total[choice])
				} else {
					picked = argmax(s.shifted[at : at+options])
				}
				action[c] = float32(picked)
				logProb += s.shifted[at+picked] - s.logTotal[choice]
				at, choice = at+options, choice+1
			}
			means := b.areas[op.Out][i*d.stride+d.logits:]
			for j, std := range stds {
				z := draw[choices+j]
				action[choices+j] = means[j] + noise*std*z
				logProb -= z * z / 2
			}
			logProbs.Data[row] = logProb
		}
	}
}

// pick finds where point falls among the weights. It never gives one of weight zero.
func pick(weights []float32, point float32) int {
	picked := 0
	for j, w := range weights {
		if w > 0 {
			picked = j
			point -= w
			if point < 0 {
				break
			}
		}
	}
	return picked
}

func argmax(x []float32) int {
	best := 0
	for j, v := range x {
		if v > x[best] {
			best = j
		}
	}
	return best
}
