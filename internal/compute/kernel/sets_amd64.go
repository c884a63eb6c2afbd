//go:build !purego

package kernel

import (
	"golang.org/x/sys/cpu"
)

func assembly() []*Set {
	var sets []*Set
	if set := amx(); set != nil {
		sets = append(sets, set)
	}
	if cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512VL {
		sets = append(sets, &avx512)
	}
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA {
		sets = append(sets, &avx2)
	}
	return sets
}

var avx512 = Set{
	Name: "avx512",
	Gemm: func(p *Product) { gemmTiles(p, avx512Tiles, 16, 4) },
	GemmIndirect: gemmIndirect(
		indirectTiles{64, 6, tileKernels{product6x4IndirectAVX512, product2x4IndirectAVX512, product1x4IndirectAVX512}},
		indirectTiles{32, 6, tileKernels{product6x2IndirectAVX512, product2x2IndirectAVX512, product1x2IndirectAVX512}},
		indirectTiles{16, 8, tileKernels{product8x1IndirectAVX512, product2x1IndirectAVX512, product1x1IndirectAVX512}},
	),
	Widen: widenBlocks(widenAVX512), ReLUSlope: reluSlopeAVX512, Max: maximumAVX512, Claim: claimAVX512,
	Dots:      eachColumn(dotsAVX512),
	Transpose: transposeSquares,
	Gather:    lookup(gather4AVX512, gather1AVX512), Scatter: lookup(scatter4AVX512, scatter1AVX512),
	Tanh: tanhAVX512, Exp: expAVX512, Log: logAVX512, Add: addAVX512, Drain: drainAVX512, Polyak: polyakAVX512,
	Normalize: eachBlock(normalizeAVX512),
	Combine:   combineAVX512, MulAdd: mulAddAVX512,
	SumAndDot: func(x, y []float32) (sum, dot float32) {
		var sums [2 * Block]float32
		sumAndDotAVX512(x, y, &sums)
		return pairwiseSum(sums[:Block]), pairwiseSum(sums[Block:])
	},
	SumSquares: func(x []float32) float64 {
		var sums [Block]float32
		squaresAVX512(x, &sums)
		return total(&sums)
	},
	AdamStep: eitherAdam(adamAVX512, adamSharedAVX512),
	BFloat16: fastBFloat16(),
	Peak:     func(rounds int) int { peakAVX512(rounds); return rounds * 12 * 16 * 2 },
}

var avx2 = Set{
	Name: "avx2",
	Gemm: func(p *Product) { gemmTiles(p, avx2Tiles, 8, 2) },
	GemmIndirect: gemmIndirect(
		indirectTiles{16, 6, tileKernels{product6x2IndirectAVX2, product2x2IndirectAVX2, product1x2IndirectAVX2}},
	),
	Widen: widenBlocks(widenAVX2), ReLUSlope: reluSlopeAVX2, Max: maximumAVX2, Claim: claimAVX2,
	Dots:      eachColumn(dotsAVX2),
	Transpose: transposeSquares,
	Gather:    lookup(gather4AVX2, gather1AVX2), Scatter: lookup(scatter4AVX2, scatter1AVX2),
	Tanh: tanhAVX2, Exp: expAVX2, Log: logAVX2, Add: addAVX2, Drain: drainAVX2, Polyak: polyakAVX2,
	Normalize: eachBlock(normalizeAVX2),
	Combine:   combineAVX2, MulAdd: mulAddAVX2,
	SumAndDot: func(x, y []float32) (sum, dot float32) {
		var sums [2 * Block]float32
		sumAndDotAVX2(x, y, &sums)
		return pairwiseSum(sums[:Block]), pairwiseSum(sums[Block:])
	},
	SumSquares: func(x []float32) float64 {
		var sums [Block]float32
		squaresAVX2(x, &sums)
		return total(&sums)
	},
	AdamStep: eitherAdam(adamAVX2, adamSharedAVX2),
	Peak:     func(rounds int) int { peakAVX2(rounds); return rounds * 12 * 8 * 2 },
}

// strip is the number of rows that transposeStrip takes.
const strip = 8

func transposeStrip(to, from *float32, toStride, fromStride, squares int) {
	transposeAVX2(to, from, toStride, fromStride, squares)
}

// tileSet is a family of product kernels.
type tileSet int

const (
	avx2Tiles tileSet = iota
	avx512Tiles
	bfloat16Tiles
)

// runTile uses switches, and not tables, so that the tile stays on the stack.
func runTile(t *[16]uintptr, set tileSet, rows, vectors int) {
	switch set {
	case avx2Tiles:
		tileAVX2(t, rows, vectors)
	case avx512Tiles:
		tileAVX512(t, rows, vectors)
	case bfloat16Tiles:
		tileBF16(t, rows, vectors)
	}
}

func runFetchingTile(t *[16]uintptr, set tileSet) {
	switch set {
	case avx2Tiles:
		product6x2FetchingAVX2(t)
	case avx512Tiles:
		product6x4FetchingAVX512(t)
	case bfloat16Tiles:
		product6x4FetchingBF16(t)
	}
}

func tileAVX512(t *[16]uintptr, rows, vectors int) {
	switch rows*10 + vectors {
	case 64:
		product6x4AVX512(t)
	case 44:
		product4x4AVX512(t)
	case 24:
		product2x4AVX512(t)
	case 14:
		product1x4AVX512(t)
	case 62:
		product6x2AVX512(t)
	case 42:
		product4x2AVX512(t)
	case 22:
		product2x2AVX512(t)
	case 12:
		product1x2AVX512(t)
	case 18:
		product1x8AVX512(t)
	case 121:
		product12x1AVX512(t)
	case 61:
		product6x1AVX512(t)
	case 41:
		product4x1AVX512(t)
	case 21:
		product2x1AVX512(t)
	default:
		product1x1AVX512(t)
	}
}

func tileAVX2(t *[16]uintptr, rows, vectors int) {
	switch rows*10 + vectors {
	case 62:
		product6x2AVX2(t)
	case 42:
		product4x2AVX2(t)
	case 22:
		product2x2AVX2(t)
	case 12:
		product1x2AVX2(t)
	case 18:
		product1x8AVX2(t)
	case 121:
		product12x1AVX2(t)
	case 61:
		product6x1AVX2(t)
	case 41:
		product4x1AVX2(t)
	case 21:
		product2x1AVX2(t)
	default:
		product1x1AVX2(t)
	}
}
