package export

import (
	"slices"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/model/nn"
)

// fieldTensors is the tensors that hold one field, each a matrix of floats. A set has a row for every
// place in it, in one matrix for each of its element's fields.
type fieldTensors struct {
	values   string
	elements []fieldTensors
	// present is a condition, with a row for every place.
	present string
}

// encoded is plain fields as a layer takes them: normalised floats, and rows of its table. Either may be empty.
type encoded struct{ floats, indices string }

// onnxPass writes a network's nodes as ONNX operators.
type onnxPass struct {
	*graph
	*network
	plain  encoded
	sets   []fieldTensors
	images []string
	memory string
}

// run gives the network's output, from the world's fields. It moves on the memory's frames and its GRU.
func (g *graph) run(n *network, fields []fieldTensors, memory *onnxMemory) string {
	p := onnxPass{graph: g, network: n}
	var rest []fieldTensors
	for i, f := range fields {
		if n.isPicture(i) {
			p.images = append(p.images, memory.stack(n.Pictures[len(p.images)], f.values))
		} else {
			rest = append(rest, f)
		}
	}
	p.memory = memory.take(n.Memory())
	p.plain = p.encode(n.Plain, rest)
	p.sets = slices.DeleteFunc(rest, func(f fieldTensors) bool { return f.present == "" })
	results := make([]onnxValue, len(n.nodes))
	for x := range n.all {
		results[x.number] = p.write(x, each(x.Inputs, func(input int) onnxValue { return results[input] }))
		if x.Op == nn.GRU {
			memory.keep(results[x.number].name, p.memory)
		}
	}
	return p.asRow(results[n.output().number])
}

var onnxElementwise = map[nn.Op]string{nn.Tanh: "Tanh", nn.ReLU: "Relu", nn.Add: "Add"}

func (p onnxPass) write(x *node, in []onnxValue) onnxValue {
	switch operator := onnxElementwise[x.Op]; {
	case x.Op == nn.Image:
		return p.image(x)
	case x.Op == nn.Conv:
		return p.conv(x, in[0])
	case x.Op == nn.MaxPool:
		return p.slide("MaxPool", x, in[0])
	case operator != "" && in[0].planes == in[len(in)-1].planes:
		return onnxValue{p.op(operator, each(in, func(v onnxValue) string { return v.name })...), in[0].planes}
	}
	return onnxValue{name: p.writeOnRows(x, each(in, p.asRow))}
}

func (p onnxPass) writeOnRows(x *node, in []string) string {
	switch x.Op {
	case nn.Floats:
		return p.plain.floats
	case nn.Linear:
		return p.affine(x, encoded{floats: p.join(in), indices: p.plain.indices}, p.row(p.read(x.tensors[2])))
	case nn.LayerNorm:
		return p.layerNorm(x, in[0])
	case nn.Attention:
		return p.attention(x, in[0])
	case nn.GRU:
		return p.gru(x, in[0])
	case nn.Concat:
		return p.join(in)
	case nn.Add:
		return p.op("Add", in...)
	}
	panic("export: ONNX has no " + x.Op)
}

func (p onnxPass) matrix(b block) string { return p.floats(p.read(b), b.Rows, b.Columns) }

func (p onnxPass) encode(r reader, fields []fieldTensors) (e encoded) {
	byKind := map[env.Kind][]string{}
	for i, f := range r.Observation {
		byKind[f.Kind] = append(byKind[f.Kind], fields[i].values)
	}
	if categories := p.join(byKind[env.KindCategories]); categories != "" {
		// A graph cannot report an error, and an index out of range would read another value's row.
		lows := each(r.Classes, func(c [2]float32) float32 { return c[0] })
		highs := each(r.Classes, func(c [2]float32) float32 { return c[1] })
		shifts := each(r.Inputs.Categories, func(c compute.Category) int { return c.Shift })
		e.indices = p.op("Add", p.cast(p.clamp(categories, lows, highs), "int64"), p.ints(shifts, len(shifts)))
	}
	if floats := p.join(byKind[env.KindFloats]); floats != "" {
		limit := p.read(p.Limit)[0]
		x := p.op("Mul", p.op("Sub", floats, p.row(p.read(r.Mean))), p.row(p.read(r.Scale)))
		e.floats = p.clip(x, -limit, limit)
	}
	return e
}

// affine adds to a sum what an input gives through a node's first two tensors, its weights and its table.
func (p onnxPass) affine(x *node, in encoded, sum string) string {
	if table := x.tensors[1]; table.Rows > 0 {
		sum = p.op("Add", p.sum(p.op("Gather", p.matrix(table), in.indices)), sum)
	}
	if in.floats != "" {
		sum = p.op("Gemm", in.floats, p.matrix(x.tensors[0]), sum)
	}
	return sum
}

// layerNorm is spelled out, since ONNX's own operator needs a newer opset than Unity reads.
func (p onnxPass) layerNorm(x *node, in string) string {
	mean := func(of string) string {
		return p.op("Mul", p.reshape(p.sum(of), 1), p.scalar(1/float32(x.Width)))
	}
	centered := p.op("Sub", in, mean(in))
	variance := mean(p.op("Mul", centered, centered))
	unit := p.op("Div", centered, p.op("Sqrt", p.op("Add", variance, p.scalar(compute.LayerNormEpsilon))))
	return p.op("Add", p.op("Mul", unit, p.row(p.read(x.tensors[0]))), p.row(p.read(x.tensors[1])))
}

func (p onnxPass) attention(x *node, context string) string {
	field, room := p.sets[x.Set], p.network.Inputs.Sets[x.Set].MaxElements
	heads, width := x.Width/compute.HeadWidth, x.Width
	own := p.affine(x, p.encode(x.elements, field.elements), p.row(make([]float32, width)))
	sums := p.reshape(p.op("Add", p.reshape(own, room, width), p.reshape(context, 1, width)), width)
	features := p.where(field.present, p.op(onnxElementwise[nn.Op(x.Activation)], sums), p.scalar(0))

	scores := p.op("Gemm", features, p.transposed(x.tensors[2]), p.row(make([]float32, heads)))
	scores = p.where(field.present, scores, p.scalar(-1e30))
	// Each head gets a row, since opsets differ on a softmax over more axes. It ends with a score of 0, for nothing.
	scores = p.reshape(p.transpose(p.reshape(scores, room, heads), 0, 2, 1), room)
	scores = p.join([]string{scores, p.op("Mul", p.slice(scores, 0, 1), p.scalar(0))})
	weights := p.slice(p.opWith("Softmax", []string{scores}, whole("axis", 1)), 0, room)
	weights = p.reshape(p.transpose(p.reshape(weights, heads, room), 0, 2, 1), 1)
	shares := p.op("Mul", p.reshape(features, compute.HeadWidth), weights)
	return p.sum(p.reshape(shares, room, width))
}

func (p onnxPass) transposed(b block) string {
	values := make([]float32, b.Rows*b.Columns)
	for i, v := range p.read(b) {
		values[i%b.Columns*b.Rows+i/b.Columns] = v
	}
	return p.floats(values, b.Columns, b.Rows)
}

func (p onnxPass) gru(x *node, sums string) string {
	size, product := x.Width, p.op("MatMul", p.memory, p.matrix(x.tensors[0]))
	gates := p.op("Sigmoid", p.slice(p.op("Add", sums, product), 0, 2*size))
	reset, keep := p.slice(gates, 0, size), p.slice(gates, size, size)
	recalled := p.op("Mul", reset, p.slice(product, 2*size, size))
	candidate := p.op("Tanh", p.op("Add", p.slice(sums, 2*size, size), recalled))
	return p.op("Add", candidate, p.op("Mul", keep, p.op("Sub", p.memory, candidate)))
}
