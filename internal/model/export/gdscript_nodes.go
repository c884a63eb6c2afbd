package export

import (
	"fmt"
	"strconv"

	"github.com/surefoot-rl/surefoot/internal/model/nn"
)

// gdPass writes a network's nodes as the statements of a GDScript function, in which row is the observation.
// The result of node 3 is x3.
type gdPass struct {
	*network
	// Tensors declares the static variables that hold the weights.
	Tensors    []string
	Statements []string
	// Uses holds the names of the template's optional parts that are needed.
	Uses map[string]bool
}

func newGDPass(n *network) *gdPass {
	g := &gdPass{network: n, Uses: map[string]bool{}}
	for x := range n.all {
		g.Uses[string(x.Op)] = true
		result := g.write(x)
		g.line("var x%d: Array[Vector4] = %s", x.number, result)
	}
	g.line("return x%d", n.output().number)
	return g
}

func (g *gdPass) line(format string, args ...any) {
	g.Statements = append(g.Statements, fmt.Sprintf(format, args...))
}

// write gives the expression for a node's result.
func (g *gdPass) write(x *node) string {
	in := each(x.Inputs, func(input int) string { return fmt.Sprint("x", input) })
	switch x.Op {
	case nn.Floats:
		return g.normalized("row", g.Plain)
	case nn.Linear:
		return g.linear(x, in)
	case nn.Tanh, nn.ReLU:
		return fmt.Sprintf("_%s(%s)", x.Op, in[0])
	case nn.Add:
		return fmt.Sprintf("_add(%s, %s)", in[0], in[1])
	case nn.Concat:
		widths := each(x.Inputs, func(input int) string { return strconv.Itoa(g.nodes[input].Width) })
		return fmt.Sprintf("_concat(%s, %s)", gdArray(in), gdArray(widths))
	case nn.LayerNorm:
		return fmt.Sprintf("_layer_norm(%s, %d, %s, %s)", in[0], x.Width, g.vector(x.tensors[0]), g.vector(x.tensors[1]))
	case nn.Attention:
		return g.attention(x, in[0])
	case nn.GRU:
		return fmt.Sprintf("_gru(%s, %s)", in[0], g.matrix(x.tensors[0]))
	case nn.Image:
		image := g.Inputs.Images[x.Image]
		return fmt.Sprintf("_read_image(row.pictures[%d], %d, %d, _values[%d])",
			x.Image, image.Height*image.Width, x.tensors[0].At, x.tensors[1].At)
	case nn.Conv:
		return fmt.Sprintf("_convolve(%s, %s, %s, %s)", in[0], g.vector(x.tensors[1]), g.matrix(x.tensors[0]), gdWindow(x))
	case nn.MaxPool:
		return fmt.Sprintf("_max_pool(%s, %s)", in[0], gdWindow(x))
	default:
		panic("export: GDScript has no " + x.Op)
	}
}

func (g *gdPass) linear(x *node, in []string) string {
	sums := g.embedded(g.vector(x.tensors[2]), "row", x.tensors[1])
	if len(in) == 0 {
		return sums
	}
	return fmt.Sprintf("_multiply(%s, %s, %s)", sums, in[0], g.matrix(x.tensors[0]))
}

func (g *gdPass) attention(x *node, context string) string {
	g.Uses[string(x.Activation)] = true
	g.line("var features%d: Array[Array] = []", x.number)
	g.line("for element: Row in row.sets[%d]:", x.Set)
	g.line("\tvar sums: Array[Vector4] = %s", g.embedded(context, "element", x.tensors[1]))
	g.line("\tsums = _multiply(sums, %s, %s)", g.normalized("element", x.elements), g.matrix(x.tensors[0]))
	g.line("\tfeatures%d.append(_%s(sums))", x.number, x.Activation)
	return fmt.Sprintf("_pool(features%d, %s)", x.number, g.rows(x.tensors[2]))
}

func (g *gdPass) normalized(row string, r reader) string {
	return fmt.Sprintf("_normalize(%s.floats, %s, %s)", row, g.vector(r.Mean), g.vector(r.Scale))
}

// embedded adds a table's rows for some categories to some sums.
func (g *gdPass) embedded(sums, row string, table block) string {
	if table.Rows == 0 {
		return sums
	}
	g.Uses["embed"] = true
	return fmt.Sprintf("_embed(%s, %s.classes, %s)", sums, row, g.rows(table))
}

func (g *gdPass) vector(b block) string {
	return g.declare("Array[Vector4]", fmt.Sprintf("_load_vector(%d, %d)", b.At, b.Columns))
}

func (g *gdPass) rows(b block) string {
	return g.declare("Array[Array]", fmt.Sprintf("_load_rows(%d, %d, %d)", b.At, b.Rows, b.Columns))
}

func (g *gdPass) matrix(b block) string {
	return g.declare("Array[Projection]", fmt.Sprintf("_load_matrix(%d, %d, %d)", b.At, b.Rows, b.Columns))
}

// declare adds a static variable, and gives its name.
func (g *gdPass) declare(itsType, value string) string {
	name := fmt.Sprint("_w", len(g.Tensors))
	g.Tensors = append(g.Tensors, fmt.Sprintf("%s: %s = %s", name, itsType, value))
	return name
}

func gdWindow(x *node) gdEntry {
	w := x.Window
	rows, columns := w.Places()
	entry := gdEntry{}.with("height", w.Height).with("width", w.Width).with("channels", w.Channels)
	entry = entry.with("size", w.Size).with("stride", w.Stride).with("padding", w.Padding)
	return entry.with("rows", rows).with("columns", columns)
}
