package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// tileFields mirrors the kernel package's tile struct, whose members are all one word.
var tileFields = []string{"a", "b", "c", "start", "aux", "aRow", "aDepth", "bRow", "cRow", "startRow", "depth", "count", "finish"}

// The values of the kernel package's Finish.
const (
	finishReLU = iota + 1
	finishTanhSlope
	finishReLUSlope
)

func (w width) products() {
	for _, vectors := range w.panels {
		for _, rows := range []int{6, 4, 2, 1} {
			w.product(rows, vectors)
		}
	}
	w.product(12, 1) // one vector needs this many rows to hide the latency of a multiply-add
}

// tile holds rows by vectors of sums in registers, and works down one panel of the result.
type tile struct {
	width
	args Mem
	sums [][]reg.VecVirtual
}

func (t tile) field(name string) Mem {
	for i, field := range tileFields {
		if field == name {
			return t.args.Offset(8 * i)
		}
	}
	panic(name)
}

func (t tile) word(name string) reg.GPVirtual {
	r := GP64()
	MOVQ(t.field(name), r)
	return r
}

func (w width) product(rows, vectors int) {
	defer w.function(fmt.Sprintf("product%dx%d", rows, vectors), "func(t *[13]uintptr)")()
	t := tile{width: w, args: Mem{Base: Load(Param("t"), GP64())}}
	Label("tile")
	t.sums = make([][]reg.VecVirtual, rows)
	for r := range t.sums {
		t.sums[r] = make([]reg.VecVirtual, vectors)
	}
	t.eachSum("start", "startRow", func(r, v int, at Mem) { t.sums[r][v] = w.load(at) })
	t.accumulate()
	t.finish()
	t.eachSum("c", "cRow", func(r, v int, at Mem) { VMOVUPS(t.sums[r][v], at) })
	DECQ(t.field("count"))
	JZ(LabelRef("done"))
	// Pointers move only when another tile follows, so that none is left past its slice.
	for _, move := range [][2]string{{"a", "aRow"}, {"c", "cRow"}, {"aux", "cRow"}, {"start", "startRow"}} {
		step := GP64()
		IMUL3Q(U8(rows), t.field(move[1]), step)
		ADDQ(step, t.field(move[0]))
	}
	JMP(LabelRef("tile"))
	Label("done")
}

// eachSum visits the tile's place in one of the matrices.
func (t tile) eachSum(matrix, stride string, visit func(r, v int, at Mem)) {
	row := t.word(matrix)
	for r := range t.sums {
		if r > 0 {
			ADDQ(t.field(stride), row)
		}
		for v := range t.sums[r] {
			visit(r, v, Mem{Base: row, Disp: v * t.bytes()})
		}
	}
}

func (t tile) accumulate() {
	aRow, aDepth, b, bRow, depth := t.word("aRow"), t.word("aDepth"), t.word("b"), t.word("bRow"), t.word("depth")
	// Addressing reaches three rows of A from one pointer.
	thirds := []reg.GPVirtual{t.word("a")}
	for len(thirds)*3 < len(t.sums) {
		next := GP64()
		LEAQ(Mem{Base: thirds[len(thirds)-1], Index: aRow, Scale: 2}, next)
		ADDQ(aRow, next)
		thirds = append(thirds, next)
	}
	Label("depth")
	right := make([]reg.VecVirtual, len(t.sums[0]))
	for v := range right {
		right[v] = t.load(Mem{Base: b, Disp: v * t.bytes()})
	}
	for r, sums := range t.sums {
		at := Mem{Base: thirds[r/3]}
		if r%3 > 0 {
			at.Index, at.Scale = aRow, uint8(r%3)
		}
		left := t.broadcast(at)
		for v, sum := range sums {
			VFMADD231PS(right[v], left, sum)
		}
	}
	for _, third := range thirds {
		ADDQ(aDepth, third)
	}
	ADDQ(bRow, b)
	DECQ(depth)
	JNZ(LabelRef("depth"))
}

func (t tile) finish() {
	finish := t.word("finish")
	branch := func(value uint64, label string, body func()) {
		CMPQ(finish, Imm(value))
		JNE(LabelRef(label))
		body()
		JMP(LabelRef("store"))
		Label(label)
	}
	branch(finishReLU, "not_relu", func() {
		zero := t.zero()
		for _, sums := range t.sums {
			for _, sum := range sums {
				VMAXPS(sum, zero, sum)
			}
		}
	})
	branch(finishTanhSlope, "not_tanh_slope", func() {
		one := t.load(constant(1))
		t.eachSum("aux", "cRow", func(r, v int, at Mem) {
			slope := t.load(at)
			VFNMADD213PS(one, slope, slope)
			VMULPS(slope, t.sums[r][v], t.sums[r][v])
		})
	})
	CMPQ(finish, Imm(finishReLUSlope))
	JNE(LabelRef("store"))
	zero := t.zero()
	t.eachSum("aux", "cRow", func(r, v int, at Mem) { t.keepWhere(t.sums[r][v], t.load(at), greater, zero) })
	Label("store")
}

// lookups are the product with a one-hot row, and its gradient.
func (w width) lookups() {
	eachCode := func(at Mem, visit func(row Mem)) {
		code, left, stride := Load(Param("codes").Base(), GP64()), Load(Param("codes").Len(), GP64()), Load(Param("stride"), GP64())
		column := GP64()
		LEAQ(at, column)
		Label("code")
		offset := GP64()
		MOVL(Mem{Base: code}, offset.As32())
		IMULQ(stride, offset)
		visit(Mem{Base: column, Index: offset, Scale: 4})
		ADDQ(U8(4), code)
		DECQ(left)
		JNZ(LabelRef("code"))
	}
	for _, blocks := range []int{4, 1} {
		const signature = "func(row, table []float32, codes []uint32, stride int)"
		held := make([]reg.VecVirtual, blocks*block/w.lanes)
		begin := func() (row, table Mem) {
			row = Mem{Base: Load(Param("row").Base(), GP64())}
			for v := range held {
				held[v] = w.load(row.Offset(v * w.bytes()))
			}
			return row, Mem{Base: Load(Param("table").Base(), GP64())}
		}

		end := w.function(fmt.Sprintf("gather%d", blocks), signature)
		row, table := begin()
		eachCode(table, func(from Mem) {
			for v, sum := range held {
				VADDPS(from.Offset(v*w.bytes()), sum, sum)
			}
		})
		for v, sum := range held {
			VMOVUPS(sum, row.Offset(v*w.bytes()))
		}
		end()

		end = w.function(fmt.Sprintf("scatter%d", blocks), signature)
		_, table = begin()
		eachCode(table, func(to Mem) {
			for v, addend := range held {
				sum := w.vector()
				VADDPS(to.Offset(v*w.bytes()), addend, sum)
				VMOVUPS(sum, to.Offset(v*w.bytes()))
			}
		})
		end()
	}
}

// transpose turns a strip of 8 rows into a strip of 8 columns, a square at a time.
func transpose() {
	defer avx2.function("transpose", "func(to, from *float32, toStride, fromStride, squares int)")()
	to, from := Load(Param("to"), GP64()), Load(Param("from"), GP64())
	toStride, fromStride := Load(Param("toStride"), GP64()), Load(Param("fromStride"), GP64())
	squares := Load(Param("squares"), GP64())
	Label("square")
	var rows, pairs, quads [8]reg.VecVirtual
	at := GP64()
	MOVQ(from, at)
	for i := range rows {
		rows[i], pairs[i], quads[i] = avx2.load(Mem{Base: at}), YMM(), YMM()
		LEAQ(Mem{Base: at, Index: fromStride, Scale: 4}, at)
	}
	for i := 0; i < 8; i += 2 {
		VUNPCKLPS(rows[i+1], rows[i], pairs[i])
		VUNPCKHPS(rows[i+1], rows[i], pairs[i+1])
	}
	for i := 0; i < 8; i += 4 {
		for half := range 2 {
			VUNPCKLPD(pairs[i+half+2], pairs[i+half], quads[i+2*half])
			VUNPCKHPD(pairs[i+half+2], pairs[i+half], quads[i+2*half+1])
		}
	}
	for i := range 8 {
		column := YMM()
		VPERM2F128(U8(0x20+0x11*(i/4)), quads[i%4+4], quads[i%4], column)
		VMOVUPS(column, Mem{Base: to})
		LEAQ(Mem{Base: to, Index: toStride, Scale: 4}, to)
	}
	ADDQ(U8(32), from)
	DECQ(squares)
	JNZ(LabelRef("square"))
}
