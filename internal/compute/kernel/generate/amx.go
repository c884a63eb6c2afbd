package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Go's assembler knows no instruction of AMX, so these are encoded here, on registers that are chosen by hand.
// An operand in memory is a tile's first row at SI, with its rows DI bytes apart.

// vex emits an instruction of the map 0F38. The prefix is VEX's field pp, and third is its register operand.
func vex(name string, prefix, third byte, rest ...byte) {
	Comment(rawInstruction(append([]byte{0xc4, 0xe2, ^third&15<<3 | prefix}, rest...), name))
}

func moveTile(store bool, tile byte, first, stride reg.Register) {
	const withIndex, siPlusDI = 4, 7<<3 | 6
	MOVQ(first, reg.RSI)
	MOVQ(stride, reg.RDI)
	if store {
		vex(fmt.Sprintf("TILESTORED T%d, (SI)(DI*1)", tile), 2, 0, 0x4b, tile<<3|withIndex, siPlusDI)
	} else {
		vex(fmt.Sprintf("TILELOADD (SI)(DI*1), T%d", tile), 3, 0, 0x4b, tile<<3|withIndex, siPlusDI)
	}
}

// amxStrip adds a product to 32 rows of C, 32 columns at a time. Tiles 0 to 3 hold those sums, 4 and 5 hold
// 16 steps of depth of A, and 6 and 7 the same of B. The strides are in bytes.
func amxStrip() {
	TEXT("stripAMX", NOSPLIT, "func(config *[64]byte, c, a, b *float32, cRow, aRow, bRow, steps, panels int)")
	Pragma("noescape")
	// The configuration belongs to a thread, and a goroutine may change threads between calls.
	Load(Param("config"), reg.RSI)
	vex("LDTILECFG (SI)", 0, 0, 0x49, 6)

	c, b, panels := Load(Param("c"), reg.R8), Load(Param("b"), reg.R9), Load(Param("panels"), reg.R10)
	cRow, aRow, bRow := Load(Param("cRow"), reg.R11), Load(Param("aRow"), reg.R12), Load(Param("bRow"), reg.R13)
	// past gives the address that is some tiles down and across from another.
	past := func(first, stride reg.Register, down, across int) reg.Register {
		IMUL3Q(U8(16*down), stride, reg.RDX)
		LEAQ(Mem{Base: first, Index: reg.RDX, Scale: 1, Disp: 64 * across}, reg.RDX)
		return reg.RDX
	}
	moveSums := func(store bool) {
		for tile := range 4 {
			moveTile(store, byte(tile), past(c, cRow, tile/2, tile%2), cRow)
		}
	}

	Label("panel")
	moveSums(false)
	left, right, steps := Load(Param("a"), reg.RAX), reg.RBX, Load(Param("steps"), reg.RCX)
	MOVQ(b, right)
	Label("step")
	for half := range 2 {
		moveTile(false, byte(4+half), past(left, aRow, half, 0), aRow)
		moveTile(false, byte(6+half), past(right, bRow, 0, half), bRow)
	}
	for sum := range byte(4) {
		a, b := 4+sum/2, 6+sum%2
		vex(fmt.Sprintf("TDPBF16PS T%d, T%d, T%d", b, a, sum), 2, b, 0x5c, 0xc0|sum<<3|a)
	}
	ADDQ(U8(64), left)
	MOVQ(past(right, bRow, 1, 0), right)
	DECQ(steps)
	JNZ(LabelRef("step"))
	moveSums(true)
	ADDQ(U32(128), c)
	ADDQ(U32(128), b)
	DECQ(panels)
	JNZ(LabelRef("panel"))
	vex("TILERELEASE", 0, 0, 0x49, 0xc0)
	RET()
}
