package main

import (
	"fmt"
	"math"
	"strings"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// block is the number of floats that every slice and row is padded to.
const block = 16

// width is an instruction set: what differs between the two is all in this file.
type width struct {
	name   string
	lanes  int
	panels []int // the widths of product tiles, in vectors
}

var (
	avx2   = width{"AVX2", 8, []int{2, 1}}
	avx512 = width{"AVX512", 16, []int{4, 2, 1}}
)

func (w width) bytes() int { return 4 * w.lanes }

func (w width) vector() reg.VecVirtual {
	if w.lanes == 16 {
		return ZMM()
	}
	return YMM()
}

func (w width) zero() reg.VecVirtual {
	v := w.vector()
	VXORPS(v, v, v)
	return v
}

func (w width) load(from Mem) reg.VecVirtual {
	v := w.vector()
	VMOVUPS(from, v)
	return v
}

func (w width) broadcast(from Op) reg.VecVirtual {
	v := w.vector()
	VBROADCASTSS(from, v)
	return v
}

// Predicates of VCMPPS.
const (
	greater   = U8(0x1e)
	notLess   = U8(0x15) // true for NaN, which must not be hidden
	notAtMost = U8(0x16) // likewise
)

// keepWhere zeroes each lane of v unless "left predicate right" holds there.
func (w width) keepWhere(v, left reg.VecVirtual, predicate U8, right Op) {
	if w.lanes == 16 {
		mask := K()
		VCMPPS(predicate, right, left, mask)
		VMOVAPS_Z(v, mask, v)
		return
	}
	mask := w.vector()
	VCMPPS(predicate, right, left, mask)
	VANDPS(mask, v, v)
}

// flush zeroes each lane of v whose magnitude is under least.
func (w width) flush(v reg.VecVirtual, least float32) {
	magnitude := w.vector()
	VANDPS(bits(0x7fffffff), v, magnitude)
	w.keepWhere(v, magnitude, notLess, constant(least))
}

var constants = map[uint32]Mem{}

// bits is a block of equal words in memory, wide enough for any instruction to read.
func bits(word uint32) Mem {
	if _, ok := constants[word]; !ok {
		constants[word] = GLOBL(fmt.Sprintf("x%08x", word), RODATA|NOPTR)
		for i := range block / 2 {
			DATA(8*i, U64(uint64(word)<<32|uint64(word)))
		}
	}
	return constants[word]
}

func constant(v float32) Mem { return bits(math.Float32bits(v)) }

// function begins a kernel, and returns what ends it.
func (w width) function(name, signature string) (end func()) {
	TEXT(name+w.name, NOSPLIT, signature)
	if strings.ContainsAny(signature, "*[") {
		Pragma("noescape")
	}
	return func() {
		VZEROUPPER()
		RET()
	}
}

func (w width) scalar(param string) reg.VecVirtual {
	return w.broadcast(Load(Param(param), XMM()))
}

// eachVector emits body once for each vector in a block, in a loop over the first slice.
// body gets where that vector is in each slice, and its number within the block.
func (w width) eachVector(slices []string, body func(at []Mem, part int)) {
	bases := make([]reg.Register, len(slices))
	for i, name := range slices {
		bases[i] = Load(Param(name).Base(), GP64())
	}
	count, i := Load(Param(slices[0]).Len(), GP64()), GP64()
	XORQ(i, i)
	JMP(LabelRef("test"))
	Label("loop")
	for part := range block / w.lanes {
		at := make([]Mem, len(bases))
		for j, base := range bases {
			at[j] = Mem{Base: base, Index: i, Scale: 4, Disp: part * w.bytes()}
		}
		body(at, part)
	}
	ADDQ(U8(block), i)
	Label("test")
	CMPQ(i, count)
	JL(LabelRef("loop"))
}

// polynomial evaluates the coefficients, lowest power first, at x.
func (w width) polynomial(x reg.VecVirtual, coefficients ...float32) reg.VecVirtual {
	last := len(coefficients) - 1
	sum := w.load(constant(coefficients[last]))
	for i := last - 1; i >= 0; i-- {
		VFMADD213PS(constant(coefficients[i]), x, sum)
	}
	return sum
}

// clamp bounds v, and lets NaN through: these instructions return their first operand then.
func clamp(v, low, high reg.VecVirtual) {
	VMAXPS(v, low, v)
	VMINPS(v, high, v)
}
