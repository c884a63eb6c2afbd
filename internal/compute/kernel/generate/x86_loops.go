package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func (x x86) eachVector(slices []string, body func(at []operand, part int)) {
	bases := make([]reg.Register, len(slices))
	for i, name := range slices {
		bases[i] = Load(Param(name).Base(), GP64())
	}
	count, i := Load(Param(slices[0]).Len(), GP64()), GP64()
	XORQ(i, i)
	JMP(LabelRef("test"))
	Label("loop")
	for part := range block / x.size.lanes {
		at := make([]operand, len(bases))
		for j, base := range bases {
			at[j] = Mem{Base: base, Index: i, Scale: 4, Disp: part * x.size.bytes()}
		}
		body(at, part)
	}
	ADDQ(U8(block), i)
	Label("test")
	CMPQ(i, count)
	JL(LabelRef("loop"))
}

func (x86) repeat(param string, body func()) {
	left := Load(Param(param), GP64())
	Label("each_" + param)
	body()
	DECQ(left)
	JNZ(LabelRef("each_" + param))
}

type x86Cursor struct{ reg.Register }

func (x86) cursor(param string) cursor { return x86Cursor{Load(Param(param), GP64())} }

func (c x86Cursor) at(bytes int) operand { return Mem{Base: c.Register, Disp: bytes} }
func (c x86Cursor) skip(bytes int)       { ADDQ(U8(bytes), c.Register) }

func (c x86Cursor) copy() cursor {
	twin := GP64()
	MOVQ(c.Register, twin)
	return x86Cursor{twin}
}

func (c x86Cursor) step(param string) {
	LEAQ(Mem{Base: c.Register, Index: Load(Param(param), GP64()), Scale: 4}, c.Register)
}

func (x86) eachIndex(body func(row memory)) {
	table := Load(Param("table").Base(), GP64())
	code, left := Load(Param("indices").Base(), GP64()), Load(Param("indices").Len(), GP64())
	stride := Load(Param("stride"), GP64())
	Label("code")
	offset := GP64()
	MOVL(Mem{Base: code}, offset.As32())
	IMULQ(stride, offset)
	body(from(Mem{Base: table, Index: offset, Scale: 4}))
	ADDQ(U8(4), code)
	DECQ(left)
	JNZ(LabelRef("code"))
}

type x86Tile struct {
	x86
	args Mem
}

func (x x86) eachTile(rows int, body func(tile)) {
	t := x86Tile{x, Mem{Base: Load(Param("t"), GP64())}}
	Label("tile")
	body(t)
	DECQ(t.field("count"))
	JZ(LabelRef("done"))
	for _, move := range tileMoves {
		step := GP64()
		IMUL3Q(U8(rows), t.field(move.stride), step)
		ADDQ(step, t.field(move.pointer))
	}
	JMP(LabelRef("tile"))
	Label("done")
}

func (t x86Tile) field(name string) Mem { return t.args.Offset(tileField(name)) }

func (t x86Tile) word(name string) reg.GPVirtual {
	r := GP64()
	MOVQ(t.field(name), r)
	return r
}

func (t x86Tile) eachRow(matrix, stride string, rows int, body func(r int, row memory)) {
	row := t.word(matrix)
	for r := range rows {
		if r > 0 {
			ADDQ(t.field(stride), row)
		}
		body(r, from(Mem{Base: row}))
	}
}

func (t x86Tile) accumulate(sums [][]vector, fetching bool) {
	aRow, aDepth, b, bRow, depth := t.word("aRow"), t.word("aDepth"), t.word("b"), t.word("bRow"), t.word("depth")
	// Addressing reaches three rows of A from one pointer.
	thirds := []reg.GPVirtual{t.word("a")}
	for len(thirds)*3 < len(sums) {
		next := GP64()
		LEAQ(Mem{Base: thirds[len(thirds)-1], Index: aRow, Scale: 2}, next)
		ADDQ(aRow, next)
		thirds = append(thirds, next)
	}
	var ahead reg.GPVirtual
	if fetching {
		ahead = t.word("ahead")
	}
	Label("depth")
	if fetching {
		PREFETCHT1(Mem{Base: ahead})
		ADDQ(U8(len(sums[0])*t.size.lanes), ahead)
	}
	right := make([]operand, len(sums[0]))
	for v := range right {
		// One row reads each vector once, and AVX2 has too few registers to hold eight beside their sums.
		right[v] = (Mem{Base: b, Disp: v * t.size.bytes()})
		if len(sums) > 1 || t.size.held {
			right[v] = t.load(right[v])
		}
	}
	for r, row := range sums {
		at := Mem{Base: thirds[r/3]}
		if r%3 > 0 {
			at.Index, at.Scale = aRow, uint8(r%3)
		}
		left := t.broadcast(at)
		for v, sum := range row {
			t.addTileProduct(sum, left, right[v])
		}
	}
	for _, third := range thirds {
		ADDQ(aDepth, third)
	}
	ADDQ(bRow, b)
	DECQ(depth)
	JNZ(LabelRef("depth"))
	if fetching {
		MOVQ(ahead, t.field("ahead"))
	}
}

func (t x86Tile) accumulateIndirect(sums [][]vector) {
	rowAt := t.word("a")
	rows := make([]reg.GPVirtual, len(sums))
	for r := range rows {
		rows[r] = GP64()
		MOVL(Mem{Base: rowAt, Disp: 4 * r}, rows[r].As32())
		SHLQ(U8(2), rows[r])
		ADDQ(t.field("base"), rows[r])
	}
	depthAt, b, depth := t.word("depthAt"), t.word("b"), t.word("depth")
	Label("depth")
	offset := GP64()
	MOVL(Mem{Base: depthAt}, offset.As32())
	right := make([]vector, len(sums[0]))
	for v := range right {
		right[v] = t.load(Mem{Base: b, Disp: v * t.size.bytes()})
	}
	for r, row := range sums {
		left := t.broadcast(Mem{Base: rows[r], Index: offset, Scale: 4})
		for v, sum := range row {
			t.addTileProduct(sum, left, right[v])
		}
	}
	ADDQ(U8(4), depthAt)
	ADDQ(t.field("bRow"), b)
	DECQ(depth)
	JNZ(LabelRef("depth"))
}

func (t x86Tile) finish(ways ...finish) {
	chosen := t.word("finish")
	for i, way := range ways {
		CMPQ(chosen, Imm(uint64(i+1)))
		JNE(LabelRef("not_" + way.name))
		way.emit()
		if i < len(ways)-1 {
			JMP(LabelRef("store"))
		}
		Label("not_" + way.name)
	}
	Label("store")
}

// transpose turns a strip of 8 rows into a strip of 8 columns, a square at a time.
func (x x86) transpose() {
	defer x.function("transpose", "func(to, from *float32, toStride, fromStride, squares int)")()
	to, from := Load(Param("to"), GP64()), Load(Param("from"), GP64())
	toStride, fromStride := Load(Param("toStride"), GP64()), Load(Param("fromStride"), GP64())
	squares := Load(Param("squares"), GP64())
	Label("square")
	var rows, pairs, quads [8]Op
	at := GP64()
	MOVQ(from, at)
	for i := range rows {
		rows[i], pairs[i], quads[i] = op(x.load(Mem{Base: at})), YMM(), YMM()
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
