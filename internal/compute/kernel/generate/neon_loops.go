package main

// countDown loops while a register, which is at least 1, is counted down to 0.
func (n *neon) countDown(label string, left *register, body func()) {
	n.label(label)
	body()
	n.emit("SUB $1, R%d", left)
	n.jump(label, "CBNZ R%d,", left)
}

func (n *neon) repeat(param string, body func()) {
	n.countDown("each_"+param, n.word(n.param(param)), body)
}

type neonCursor struct {
	*neon
	base *register
}

func (n *neon) cursor(param string) cursor { return neonCursor{n, n.word(n.param(param))} }

func (c neonCursor) at(bytes int) operand { return place{c.base, bytes} }
func (c neonCursor) skip(bytes int)       { c.emit("ADD $%d, R%d", bytes, c.base) }
func (c neonCursor) step(param string)    { c.emit("ADD R%d<<2, R%d", c.word(c.param(param)), c.base) }

func (c neonCursor) copy() cursor {
	twin := &register{}
	c.emit("MOVD R%d, R%d", c.base, twin)
	return neonCursor{c.neon, twin}
}

func (n *neon) eachVector(slices []string, body func(at []operand, part int)) {
	bases := make([]*register, len(slices))
	for i, name := range slices {
		bases[i] = n.word(n.param(name).Base())
	}
	left, size := n.word(n.param(slices[0]).Len()), n.shape()
	n.jump("test", "B")
	n.label("loop")
	for part := range block / size.lanes {
		at := make([]operand, len(bases))
		for i, base := range bases {
			at[i] = place{base, part * size.bytes()}
		}
		body(at, part)
	}
	for _, base := range bases {
		n.emit("ADD $%d, R%d", 4*block, base)
	}
	n.emit("SUB $%d, R%d", block, left)
	n.label("test")
	n.emit("CMP $0, R%d", left)
	n.jump("loop", "BGT")
}

func (n *neon) eachIndex(body func(row memory)) {
	table, code, stride := n.word(n.param("table").Base()), n.word(n.param("indices").Base()), n.word(n.param("stride"))
	n.countDown("code", n.word(n.param("indices").Len()), func() {
		row := &register{}
		n.emit("MOVWU.P 4(R%d), R%d", code, row)
		n.emit("MUL R%d, R%d", stride, row)
		n.emit("ADD R%d<<2, R%d, R%d", row, table, row)
		body(past(row))
	})
}

type neonTile struct {
	*neon
	args *register
}

func (n *neon) eachTile(rows int, body func(tile)) {
	t := neonTile{n, n.word(n.param("t"))}
	left := t.field("count")
	n.label("tile")
	body(t)
	n.emit("SUB $1, R%d", left)
	n.jump("done", "CBZ R%d,", left)
	height := &register{}
	n.emit("MOVD $%d, R%d", rows, height)
	for _, move := range tileMoves {
		pointer, step := t.field(move.pointer), t.field(move.stride)
		n.emit("MUL R%d, R%d", height, step)
		n.emit("ADD R%d, R%d", step, pointer)
		n.emit("MOVD R%d, %d(R%d)", pointer, tileField(move.pointer), t.args)
	}
	n.jump("tile", "B")
	n.label("done")
}

func (t neonTile) field(name string) *register {
	r := &register{}
	t.emit("MOVD %d(R%d), R%d", tileField(name), t.args, r)
	return r
}

func (t neonTile) eachRow(matrix, stride string, rows int, body func(r int, row memory)) {
	row, step := t.field(matrix), t.field(stride)
	for r := range rows {
		if r > 0 {
			t.emit("ADD R%d, R%d", step, row)
		}
		body(r, past(row))
	}
}

func (t neonTile) accumulate(sums [][]vector, _ bool) {
	aRow, aDepth, b, bRow := t.field("aRow"), t.field("aDepth"), t.field("b"), t.field("bRow")
	// Each row of A has a pointer, and one offset moves along them all.
	rows, offset := []*register{t.field("a")}, &register{}
	for r := 1; r < len(sums); r++ {
		rows = append(rows, &register{})
		t.emit("ADD R%d, R%d, R%d", aRow, rows[r-1], rows[r])
	}
	t.emit("MOVD ZR, R%d", offset)
	t.countDown("depth", t.field("depth"), func() {
		t.addProducts(sums, rows, offset, b)
		t.emit("ADD R%d, R%d", aDepth, offset)
		t.emit("ADD R%d, R%d", bRow, b)
	})
}

func (t neonTile) accumulateIndirect(sums [][]vector) {
	rowAt, base := t.field("a"), t.field("base")
	rows := make([]*register, len(sums))
	for r := range rows {
		rows[r] = &register{}
		t.emit("MOVWU %d(R%d), R%d", 4*r, rowAt, rows[r])
		t.emit("ADD R%d<<2, R%d, R%d", rows[r], base, rows[r])
	}
	depthAt, b, bRow := t.field("depthAt"), t.field("b"), t.field("bRow")
	t.countDown("depth", t.field("depth"), func() {
		offset := &register{}
		t.emit("MOVWU.P 4(R%d), R%d", depthAt, offset)
		t.emit("LSL $2, R%d", offset)
		t.addProducts(sums, rows, offset, b)
		t.emit("ADD R%d, R%d", bRow, b)
	})
}

// addProducts takes one step of the depth.
func (t neonTile) addProducts(sums [][]vector, rows []*register, offset, b *register) {
	right := make([]vector, len(sums[0]))
	for v := range right {
		right[v] = t.load(place{b, v * t.shape().bytes()})
	}
	for r, row := range sums {
		left := t.vector()
		t.emit("FMOVS (R%d)(R%d), F%d", rows[r], offset, left)
		for v, sum := range row {
			t.encode(0x4f801000, "fmla v%d.4s, v%d.4s, v%d.s[0]", sum, right[v], left)
		}
	}
}

func (t neonTile) finish(ways ...finish) {
	chosen := t.field("finish")
	for i, way := range ways {
		t.emit("CMP $%d, R%d", i+1, chosen)
		t.jump("not_"+way.name, "BNE")
		way.emit()
		if i < len(ways)-1 {
			t.jump("store", "B")
		}
		t.label("not_" + way.name)
	}
	t.label("store")
}

// transpose turns a strip of 4 rows into a strip of 4 columns, a square at a time.
func (n *neon) transpose() {
	defer n.function("transpose", "func(to, from *float32, toStride, fromStride, squares int)")()
	to, from := n.word(n.param("to")), n.word(n.param("from"))
	toStride, fromStride := n.word(n.param("toStride")), n.word(n.param("fromStride"))
	halves := []string{"trn1", "trn2"}
	n.countDown("square", n.word(n.param("squares")), func() {
		var rows, pairs [4]vector
		at := &register{}
		n.emit("MOVD R%d, R%d", from, at)
		for i := range rows {
			rows[i], pairs[i] = n.load(place{at, 0}), n.vector()
			n.emit("ADD R%d<<2, R%d", fromStride, at)
		}
		for i, pair := range pairs {
			n.binary(halves[i%2], "4s", pair, rows[i&^1], rows[i|1])
		}
		for i := range 4 {
			column := n.vector()
			n.binary(halves[i/2], "2d", column, pairs[i%2], pairs[i%2+2])
			n.store(place{to, 0}, column)
			n.emit("ADD R%d<<2, R%d", toStride, to)
		}
		n.emit("ADD $16, R%d", from)
	})
}
