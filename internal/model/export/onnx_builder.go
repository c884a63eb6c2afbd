package export

import (
	"fmt"
	"math"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// Unity's importer stops at opset 15, and the runtime in Godot's plugin at IR version 9.
const (
	irVersion = 7
	opset     = 13
	// unityOpset is that of ML-Agents' own models.
	unityOpset = 9
)

// message is an encoded protobuf message. The field numbers in this file are those of onnx.proto.
type message []byte

func (m message) number(field protowire.Number, v int) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(v))
}

func (m message) bytes(field protowire.Number, v []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), v)
}

func (m message) text(field protowire.Number, v string) message { return m.bytes(field, []byte(v)) }

// The types of tensor, by ONNX's numbers.
var elementTypes = map[string]int{"float32": 1, "uint8": 2, "int64": 7, "bool": 9}

// batch stands for the first axis of a shape.
const batch = -1

// graph builds an ONNX model. A tensor is known by its name.
type graph struct {
	nodes, constants, ports message
	names                   names
	// forUnity keeps the graph to unityOpset, and to what Barracuda computes correctly. Barracuda has only floats.
	forUnity bool
	File
}

// fresh names a tensor inside the graph. The ports must have claimed their names by then.
func (g *graph) fresh(kind string) string {
	return g.names.claim(fmt.Sprintf("%s:%d", kind, len(g.names)))
}

// attribute is a message that an operator takes as one.
type attribute message

func whole(name string, v int) attribute {
	return attribute(message{}.text(1, name).number(3, v).number(20, 2))
}

func wholes(name string, values ...int) attribute {
	m := message{}.text(1, name)
	for _, v := range values {
		m = m.number(8, v)
	}
	return attribute(m.number(20, 7))
}

func fraction(name string, v float32) attribute {
	m := protowire.AppendTag(message{}.text(1, name), 2, protowire.Fixed32Type)
	return attribute(message(protowire.AppendFixed32(m, math.Float32bits(v))).number(20, 1))
}

func (g *graph) node(output, operator string, inputs []string, attributes ...attribute) string {
	var m message
	for _, input := range inputs {
		m = m.text(1, input)
	}
	m = m.text(2, output).text(3, output).text(4, operator)
	for _, a := range attributes {
		m = m.bytes(5, a)
	}
	g.nodes = g.nodes.bytes(1, m)
	return output
}

func (g *graph) op(operator string, inputs ...string) string {
	return g.node(g.fresh(operator), operator, inputs)
}

func (g *graph) opWith(operator string, inputs []string, attributes ...attribute) string {
	return g.node(g.fresh(operator), operator, inputs, attributes...)
}

func (g *graph) constant(name, elementType string, data []byte, shape []int) string {
	var m message
	for _, axis := range shape {
		m = m.number(1, axis)
	}
	g.constants = g.constants.bytes(5, m.number(2, elementTypes[elementType]).text(8, name).bytes(9, data))
	return name
}

// floats and ints make constants. With no shape, that is a scalar.
func (g *graph) floats(values []float32, shape ...int) string {
	return g.constant(g.fresh("floats"), "float32", appendValues(nil, values), shape)
}

func (g *graph) ints(values []int, shape ...int) string {
	wide := each(values, func(v int) int64 { return int64(v) })
	return g.constant(g.fresh("ints"), "int64", appendValues(nil, wide), shape)
}

func (g *graph) scalar(v float32) string { return g.floats([]float32{v}) }

func (g *graph) row(values []float32) string { return g.floats(values, len(values)) }

func (g *graph) cast(x, elementType string) string {
	return g.opWith("Cast", []string{x}, whole("to", elementTypes[elementType]))
}

// reshape keeps the batch, and gives each row a shape.
func (g *graph) reshape(x string, shape ...int) string {
	return g.op("Reshape", x, g.ints(append([]int{batch}, shape...), 1+len(shape)))
}

// sum adds up along the axis after the batch.
func (g *graph) sum(x string) string { return g.sumAlong(x, 1) }

func (g *graph) sumAlong(x string, axis int) string {
	if g.forUnity {
		return g.opWith("ReduceSum", []string{x}, wholes("axes", axis), whole("keepdims", 0))
	}
	return g.opWith("ReduceSum", []string{x, g.ints([]int{axis}, 1)}, whole("keepdims", 0))
}

func (g *graph) transpose(x string, axes ...int) string {
	return g.opWith("Transpose", []string{x}, wholes("perm", axes...))
}

// join leaves out the parts that are empty, and is empty if all are.
func (g *graph) join(parts []string) string {
	if parts = slices.DeleteFunc(slices.Clone(parts), func(x string) bool { return x == "" }); len(parts) < 2 {
		return append(parts, "")[0]
	}
	return g.opWith("Concat", parts, whole("axis", 1))
}

func (g *graph) slice(x string, first, count int) string {
	if g.forUnity {
		return g.opWith("Slice", []string{x}, wholes("starts", first), wholes("ends", first+count), wholes("axes", 1))
	}
	return g.op("Slice", x, g.ints([]int{first}, 1), g.ints([]int{first + count}, 1), g.ints([]int{1}, 1))
}

// columns picks columns of x, and gives them a shape.
func (g *graph) columns(x string, indices []int, shape ...int) string {
	return g.opWith("Gather", []string{x, g.ints(indices, shape...)}, whole("axis", 1))
}

func (g *graph) clamp(x string, low, high []float32) string {
	return g.op("Min", g.op("Max", x, g.row(low)), g.row(high))
}

func (g *graph) clip(x string, low, high float32) string {
	if g.forUnity {
		return g.opWith("Clip", []string{x}, fraction("min", low), fraction("max", high))
	}
	return g.op("Clip", x, g.scalar(low), g.scalar(high))
}

func (g *graph) input(p Port) {
	g.ports, g.Inputs = g.ports.bytes(11, valueInfo(p)), append(g.Inputs, p)
}

func (g *graph) output(x string, p Port) {
	g.node(p.Name, "Identity", []string{x})
	g.ports, g.Outputs = g.ports.bytes(12, valueInfo(p)), append(g.Outputs, p)
}

func valueInfo(p Port) message {
	var shape message
	for _, axis := range p.Shape {
		if axis == batch {
			shape = shape.bytes(1, message{}.text(2, "batch"))
		} else {
			shape = shape.bytes(1, message{}.number(1, axis))
		}
	}
	tensor := message{}.number(1, elementTypes[p.Type]).bytes(2, shape)
	return message{}.text(1, p.Name).bytes(2, message{}.bytes(1, tensor)).text(3, p.Meaning)
}

func (g *graph) finish(n *network) File {
	body := append(append(g.nodes.text(2, n.Name), g.constants...), g.ports...)
	version := opset
	if g.forUnity {
		version = unityOpset
	}
	operators := message{}.text(1, "").number(2, version)
	file := message{}.number(1, irVersion).text(2, "surefoot").bytes(7, body).bytes(8, operators)
	if seconds := n.Interval(); seconds > 0 { // among its metadata
		file = file.bytes(14, message{}.text(1, "interval").text(2, fmt.Sprint(seconds)))
	}
	g.Data = file
	return g.File
}
