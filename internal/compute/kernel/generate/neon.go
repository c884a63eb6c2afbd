package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/gotypes"
)

// neon is the instructionSet of every arm64 processor.
type neon struct {
	listing
	splats map[splat]*register
}

// place is an operand in memory.
type place struct {
	base  *register
	bytes int
}

// Apple's processors have four units, each with four multiply-adds in flight.
func (*neon) shape() shape { return shape{lanes: 4, panels: []int{4, 2, 1}, chains: 24} }

func (n *neon) function(name, signature string) (end func()) {
	n.begin(name+"NEON", signature)
	n.splats = map[splat]*register{}
	return n.end
}

func (n *neon) word(param gotypes.Component) *register {
	r := &register{}
	n.emit("MOVD %s, R%d", address(param), r)
	return r
}

func past(base *register) memory { return func(bytes int) operand { return place{base, bytes} } }

func (n *neon) pointer(param string) memory { return past(n.word(n.param(param))) }
func (n *neon) slice(param string) memory   { return past(n.word(n.param(param).Base())) }

func (n *neon) scalar(param string) vector {
	v := n.vector()
	n.emit("FMOVS %s, F%d", address(n.param(param)), v)
	n.emit("VDUP V%d.S[0], V%d.S4", v, v)
	return v
}

// held gives an operand in a register, which is not to be changed. Splats are made once, as the function begins.
func (n *neon) held(o operand) vector {
	switch o := o.(type) {
	case place:
		return n.load(o)
	case splat:
		if n.splats[o] == nil {
			bits, v := &register{}, &register{isVector: true}
			n.splats[o], n.setup = v, append(n.setup,
				instruction{format: "MOVD $%#08x, R%d", args: []any{o, bits}},
				instruction{format: "VDUP R%d, V%d.S4", args: []any{bits, v}})
		}
		return n.splats[o]
	}
	return o
}

func (*neon) vector() vector { return &register{isVector: true} }

func (n *neon) zero() vector {
	v := n.vector()
	n.emit("VMOVI $0, V%d.B16", v)
	return v
}

func (n *neon) load(from operand) vector {
	v := n.vector()
	if at, ok := from.(place); ok {
		n.emit("FMOVQ %d(R%d), F%d", at.bytes, at.base, v)
	} else {
		n.emit("VMOV V%d.B16, V%d.B16", n.held(from), v)
	}
	return v
}

func (n *neon) broadcast(float operand) vector {
	v, at := n.vector(), float.(place)
	n.emit("FMOVS %d(R%d), F%d", at.bytes, at.base, v)
	n.emit("VDUP V%d.S[0], V%d.S4", v, v)
	return v
}

func (n *neon) widen(bytes operand) vector {
	v, at := n.vector(), bytes.(place)
	n.emit("FMOVS %d(R%d), F%d", at.bytes, at.base, v)
	n.emit("VUXTL V%d.B8, V%d.H8", v, v)
	n.emit("VUXTL V%d.H4, V%d.S4", v, v)
	return v
}

func (n *neon) store(to operand, v vector) {
	at := to.(place)
	n.emit("FMOVQ F%d, %d(R%d)", v, at.bytes, at.base)
}

func (n *neon) stream(to operand, v vector) { n.store(to, v) }
func (*neon) fence()                        {}

func (n *neon) storeFirst(to operand, v vector) {
	at := to.(place)
	n.emit("FMOVS F%d, %d(R%d)", v, at.bytes, at.base)
}

func (n *neon) fold(v vector) {
	for _, bytes := range []int{8, 4} {
		upper := n.vector()
		n.emit("VEXT $%d, V%d.B16, V%d.B16, V%d.B16", bytes, v, v, upper)
		n.apply(add, v, v, upper)
	}
}

// opindices are those of the instructions on three whole registers, by name and arrangement.
var opindices = map[[2]string]uint32{
	{"fadd", "4s"}: 0x4e20d400, {"fsub", "4s"}: 0x4ea0d400, {"fmul", "4s"}: 0x6e20dc00, {"fdiv", "4s"}: 0x6e20fc00,
	{"fmla", "4s"}: 0x4e20cc00, {"fmls", "4s"}: 0x4ea0cc00, {"fmax", "4s"}: 0x4e20f400, {"fmin", "4s"}: 0x4ea0f400,
	{"fcmgt", "4s"}: 0x6ea0e400, {"fcmge", "4s"}: 0x6e20e400, {"add", "4s"}: 0x4ea08400, {"sub", "4s"}: 0x6ea08400,
	{"trn1", "4s"}: 0x4e802800, {"trn2", "4s"}: 0x4e806800, {"trn1", "2d"}: 0x4ec02800, {"trn2", "2d"}: 0x4ec06800,
	{"and", "16b"}: 0x4e201c00, {"bic", "16b"}: 0x4e601c00,
}

func (n *neon) binary(name, arrangement string, to vector, left, right operand) {
	opcode, ok := opindices[[2]string{name, arrangement}]
	if !ok {
		panic(name)
	}
	format := fmt.Sprintf("%s v%%d.%[2]s, v%%d.%[2]s, v%%d.%[2]s", name, arrangement)
	n.encode(opcode, format, to, n.held(left), n.held(right))
}

func (n *neon) apply(o operation, to, left vector, right operand) {
	names := map[operation]string{
		add: "fadd", subtract: "fsub", multiply: "fmul", divide: "fdiv", addBits: "add", subtractBits: "sub",
	}
	n.binary(names[o], "4s", to, left, right)
}

func (n *neon) addProduct(sum, left vector, right operand) { n.binary("fmla", "4s", sum, left, right) }

func (n *neon) subtractProduct(sum, left vector, right operand) {
	n.binary("fmls", "4s", sum, left, right)
}

func (n *neon) plusProduct(start operand, left, right vector) vector {
	sum := n.load(start)
	n.addProduct(sum, left, right)
	return sum
}

func (n *neon) minusProduct(start operand, left, right vector) vector {
	sum := n.load(start)
	n.subtractProduct(sum, left, right)
	return sum
}

func (n *neon) atLeast(v, low vector) { n.binary("fmax", "4s", v, v, low) }
func (n *neon) atMost(v, high vector) { n.binary("fmin", "4s", v, v, high) }
func (n *neon) root(v vector)         { n.encode(0x6ea1f800, "fsqrt v%d.4s, v%d.4s", v, v) }
func (n *neon) toFloat(v vector)      { n.encode(0x4e21d800, "scvtf v%d.4s, v%d.4s", v, v) }

func (n *neon) magnitude(v vector) vector {
	result := n.vector()
	n.encode(0x4ea0f800, "fabs v%d.4s, v%d.4s", result, v)
	return result
}

func (n *neon) shiftLeft(to, from vector, bits int) {
	n.encode(0x4f005400|uint32(32+bits)<<16, fmt.Sprintf("shl v%%d.4s, v%%d.4s, #%d", bits), to, from)
}

func (n *neon) shiftRight(to, from vector, bits int) {
	n.encode(0x4f000400|uint32(64-bits)<<16, fmt.Sprintf("sshr v%%d.4s, v%%d.4s, #%d", bits), to, from)
}

// keepWhere clears the lanes where the opposite holds if NaN is to be kept, since no comparison holds for NaN.
func (n *neon) keepWhere(v, left vector, p predicate, right operand) {
	mask := n.vector()
	if p == greater {
		n.binary("fcmgt", "4s", mask, left, right)
		n.binary("and", "16b", v, v, mask)
		return
	}
	n.binary(map[predicate]string{notLess: "fcmgt", notAtMost: "fcmge"}[p], "4s", mask, right, left)
	n.binary("bic", "16b", v, v, mask)
}
