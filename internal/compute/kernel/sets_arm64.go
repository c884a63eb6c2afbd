//go:build !purego

package kernel

import (
	"sync"
)

// Every arm64 processor that Go runs on has NEON.
func assembly() []*Set { return []*Set{&neon} }

func init() { neon.trial = sync.OnceValue(func() error { return try(&neon) }) }

var neon = Set{
	Name: "neon",
	Gemm: func(p *Product) { gemmTiles(p, tileSet{}, 4, 4) },
	GemmIndirect: gemmIndirect(
		indirectTiles{16, 6, tileKernels{product6x4IndirectNEON, product2x4IndirectNEON, product1x4IndirectNEON}},
	),
	Widen: widenBlocks(widenNEON), ReLUSlope: reluSlopeNEON, Max: maximumNEON, Claim: claimNEON,
	Dots:      eachColumn(dotsNEON),
	Transpose: transposeSquares,
	Gather:    lookup(gather4NEON, gather1NEON), Scatter: lookup(scatter4NEON, scatter1NEON),
	Tanh: tanhNEON, Exp: expNEON, Log: logNEON, Add: addNEON, Drain: drainNEON, Polyak: polyakNEON,
	Normalize: eachBlock(normalizeNEON),
	Combine:   combineNEON, MulAdd: mulAddNEON,
	SumAndDot: func(x, y []float32) (sum, dot float32) {
		var sums [2 * Block]float32
		sumAndDotNEON(x, y, &sums)
		return pairwiseSum(sums[:Block]), pairwiseSum(sums[Block:])
	},
	SumSquares: func(x []float32) float64 {
		var sums [Block]float32
		squaresNEON(x, &sums)
		return total(&sums)
	},
	AdamStep: eitherAdam(adamNEON, adamSharedNEON),
	Peak:     func(rounds int) int { peakNEON(rounds); return rounds * 24 * 4 * 2 },
}

// strip is the number of rows that transposeStrip takes.
const strip = 4

func transposeStrip(to, from *float32, toStride, fromStride, squares int) {
	transposeNEON(to, from, toStride, fromStride, squares)
}

func runFetchingTile(t *[16]uintptr, _ tileSet) { product6x4NEON(t) }

// tileSet is a family of product kernels, of which there is only one.
type tileSet struct{}

// runTile uses a switch, and not a table, so that the tile stays on the stack.
func runTile(t *[16]uintptr, _ tileSet, rows, vectors int) {
	switch rows*10 + vectors {
	case 64:
		product6x4NEON(t)
	case 44:
		product4x4NEON(t)
	case 24:
		product2x4NEON(t)
	case 14:
		product1x4NEON(t)
	case 62:
		product6x2NEON(t)
	case 42:
		product4x2NEON(t)
	case 22:
		product2x2NEON(t)
	case 12:
		product1x2NEON(t)
	case 18:
		product1x8NEON(t)
	case 121:
		product12x1NEON(t)
	case 61:
		product6x1NEON(t)
	case 41:
		product4x1NEON(t)
	case 21:
		product2x1NEON(t)
	default:
		product1x1NEON(t)
	}
}
