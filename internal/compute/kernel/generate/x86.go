package main

import (
	"fmt"
	"strings"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// x86 is an instructionSet, emitted through avo.
type x86 struct {
	name string
	size shape
	// pairs means that the factors of a product are pairs of bfloat16.
	pairs bool
}

var (
	avx2   = x86{name: "AVX2", size: shape{lanes: 8, panels: []int{2, 1}, fetches: true, chains: 12}}
	avx512 = x86{
		name: "AVX512",
		size: shape{lanes: 16, panels: []int{4, 2, 1}, held: true, fetches: true, chains: 12},
	}
)

func (x x86) shape() shape { return x.size }

func (x x86) function(name, signature string) (end func()) {
	TEXT(name+x.name, NOSPLIT, signature)
	if strings.ContainsAny(signature, "*[") {
		Pragma("noescape")
	}
	return func() {
		VZEROUPPER()
		RET()
	}
}

func from(at Mem) memory { return func(bytes int) operand { return at.Offset(bytes) } }

func (x x86) scalar(param string) vector { return x.broadcast(Load(Param(param), XMM())) }
func (x86) pointer(param string) memory  { return from(Mem{Base: Load(Param(param), GP64())}) }
func (x86) slice(param string) memory    { return from(Mem{Base: Load(Param(param).Base(), GP64())}) }

var splats = map[splat]Mem{}

// op gives avo's form of an operand. A splat is a block in memory, wide enough for any instruction to read.
func op(o operand) Op {
	word, isSplat := o.(splat)
	if !isSplat {
		return o.(Op)
	}
	if _, ok := splats[word]; !ok {
		splats[word] = GLOBL(fmt.Sprintf("x%08x", word), RODATA|NOPTR)
		for i := range block / 2 {
			DATA(8*i, U64(uint64(word)<<32|uint64(word)))
		}
	}
	return splats[word]
}

func (x x86) vector() vector {
	if x.size.lanes == 16 {
		return ZMM()
	}
	return YMM()
}

func (x x86) zero() vector {
	v := op(x.vector())
	VXORPS(v, v, v)
	return v
}

func (x x86) load(from operand) vector {
	v := op(x.vector())
	if source, ok := from.(reg.Register); ok {
		VMOVAPS(source, v)
	} else {
		VMOVUPS(op(from), v)
	}
	return v
}

func (x x86) broadcast(float operand) vector {
	v := op(x.vector())
	VBROADCASTSS(op(float), v)
	return v
}

func (x x86) widen(bytes operand) vector {
	v := op(x.vector())
	VPMOVZXBD(op(bytes), v)
	return v
}

func (x86) store(to operand, v vector) { VMOVUPS(op(v), op(to)) }

func (x86) stream(to operand, v vector) { VMOVNTPS(op(v), op(to)) }
func (x86) fence()                      { SFENCE() }

func first(v vector) Op { return v.(reg.VecVirtual).AsX() }

func (x86) storeFirst(to operand, v vector) { VMOVSS(first(v), op(to)) }

func (x x86) fold(v vector) {
	whole, upper := v.(reg.VecVirtual), YMM()
	if x.size.lanes == 16 {
		VEXTRACTF32X8(U8(1), whole, upper)
		VADDPS(upper, whole.AsY(), whole.AsY())
		VEXTRACTF32X4(U8(1), whole.AsY(), upper.AsX())
	} else {
		VEXTRACTF128(U8(1), whole, upper.AsX())
	}
	VADDPS(upper.AsX(), first(v), first(v))
	VMOVHLPS(first(v), first(v), upper.AsX())
	VADDPS(upper.AsX(), first(v), first(v))
	VMOVSHDUP(first(v), upper.AsX())
	VADDPS(upper.AsX(), first(v), first(v))
}

func (x86) apply(o operation, to, left vector, right operand) {
	map[operation]func(...Op){
		add: VADDPS, subtract: VSUBPS, multiply: VMULPS, divide: VDIVPS, addBits: VPADDD, subtractBits: VPSUBD,
	}[o](op(right), op(left), op(to))
}

func (x86) addProduct(sum, left vector, right operand) { VFMADD231PS(op(right), op(left), op(sum)) }

func (x86) subtractProduct(sum, left vector, right operand) {
	VFNMADD231PS(op(right), op(left), op(sum))
}

func (x86) plusProduct(start operand, left, right vector) vector {
	VFMADD213PS(op(start), op(right), op(left))
	return left
}

func (x86) minusProduct(start operand, left, right vector) vector {
	VFNMADD213PS(op(start), op(right), op(left))
	return left
}

// Given a NaN, these two instructions return their first operand.
func (x86) atLeast(v, low vector) { VMAXPS(op(v), op(low), op(v)) }
func (x86) atMost(v, high vector) { VMINPS(op(v), op(high), op(v)) }

func (x86) root(v vector)                        { VSQRTPS(op(v), op(v)) }
func (x86) shiftLeft(to, from vector, bits int)  { VPSLLD(U8(bits), op(from), op(to)) }
func (x86) shiftRight(to, from vector, bits int) { VPSRAD(U8(bits), op(from), op(to)) }
func (x86) toFloat(v vector)                     { VCVTDQ2PS(op(v), op(v)) }

func (x x86) magnitude(v vector) vector {
	result := x.vector()
	VANDPS(op(splat(0x7fffffff)), op(v), op(result))
	return result
}

func (x x86) keepWhere(v, left vector, p predicate, right operand) {
	code := map[predicate]U8{greater: 0x1e, notLess: 0x15, notAtMost: 0x16}[p]
	if x.size.lanes == 16 {
		mask := K()
		VCMPPS(code, op(right), op(left), mask)
		VMOVAPS_Z(op(v), mask, op(v))
		return
	}
	mask := op(x.vector())
	VCMPPS(code, op(right), op(left), mask)
	VANDPS(mask, op(v), op(v))
}
