package export

import (
	"fmt"
	"slices"
	"strings"

	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/model/nn"
)

// cPass writes a network's nodes as the statements of a C function, in which obs is the observation and w the values.
type cPass struct {
	*network
	prefix string
	lines  []string
	indent string
	// Arrays gives the length of each of the function's arrays, which are named x0, x1 and so on.
	Arrays []int
	// Helpers holds the names of the template's functions and tables that the statements use.
	Helpers map[string]bool
	// Statements is the code. Checks is that for an observation at which an action is only repeated.
	Statements, Checks string
	// Output and NextMemory are the arrays that hold those at the end.
	Output, NextMemory string

	results [][]cPiece
	// lastUse gives the last node that reads each node's result, and busyUntil the last that reads each array.
	lastUse, busyUntil []int
}

// cPiece is a part of a node's result. Concatenation copies nothing, and the observation's floats are normalised
// only as they are read, so that a large observation needs no large stack.
type cPiece struct {
	array, width int // an array of -1 stands for the floats
}

func (piece cPiece) String() string { return fmt.Sprint("x", piece.array) }

func newCPass(n *network, prefix string) *cPass {
	c := &cPass{network: n, prefix: prefix, Helpers: map[string]bool{}, results: make([][]cPiece, len(n.nodes))}
	c.findLastUses()
	c.notePreparation()
	for x := range n.all {
		c.results[x.number] = c.write(x)
	}
	c.Output = c.own(len(n.nodes), n.output().number).String()
	c.Helpers["exp"] = c.Helpers["pool"] || n.Squashed
	c.Helpers["tanh"] = c.Helpers["tanh"] || n.Squashed || n.Memory() > 0
	c.Statements = c.takeLines()
	if n.Repeats() {
		c.checkAlone()
		c.Checks = c.takeLines()
	}
	return c
}

func (c *cPass) takeLines() string {
	code := strings.Join(c.lines, "")
	c.lines = nil
	return code
}

// checkAlone refuses the categories and counts that the nodes would, without computing anything.
func (c *cPass) checkAlone() {
	check := func(reader int, from string) {
		if c.Helpers[fmt.Sprint("categories", reader)] {
			c.addCategories(cPiece{}, block{Rows: 1}, reader, from) // with no columns, it adds nothing
		}
	}
	c.indent = "    "
	check(0, "obs")
	for x := range c.all {
		if x.Op != nn.Attention {
			continue
		}
		c.eachElement(c.Inputs.Sets[x.Set], func() {
			c.line("(void)element;")
			check(x.Set+1, "element")
		})
	}
}

// eachElement writes a loop over those of a set.
func (c *cPass) eachElement(set compute.Set, body func()) {
	outer := c.indent
	c.line("if (!policy_is_whole(obs[%d], 0.0f, %d.0f)) return POLICY_BAD_COUNT;", set.At, set.MaxElements)
	c.line("for (int i = 0; i < (int)obs[%d]; i++) {", set.At)
	c.indent += "    "
	c.line("const float *element = obs + %d + i * %d;", set.At+1, set.Element.Size)
	body()
	c.indent = outer
	c.line("}")
}

func (c *cPass) findLastUses() {
	c.lastUse = make([]int, len(c.nodes))
	c.lastUse[c.output().number] = len(c.nodes)
	for i, x := range slices.Backward(c.nodes) {
		if x == nil {
			continue
		}
		if x.Op == nn.GRU {
			c.lastUse[i] = len(c.nodes) + 1
		}
		until := i
		if x.Op == nn.Concat {
			until = c.lastUse[i]
		}
		for _, input := range x.Inputs {
			c.lastUse[input] = max(c.lastUse[input], until)
		}
	}
}

func (c *cPass) line(format string, args ...any) {
	format = strings.NewReplacer("policy_", c.prefix+"_", "POLICY_", strings.ToUpper(c.prefix)+"_").Replace(format)
	c.lines = append(c.lines, "\n    "+c.indent+fmt.Sprintf(format, args...))
}

// array gives room for a result that is written at one node, and last read at another.
func (c *cPass) array(from, until, width int) cPiece {
	free := slices.IndexFunc(c.busyUntil, func(busy int) bool { return busy < from })
	if free < 0 {
		free = len(c.Arrays)
		c.Arrays, c.busyUntil = append(c.Arrays, 0), append(c.busyUntil, 0)
	}
	c.Arrays[free] = max(c.Arrays[free], wholeBlocks(width))
	c.busyUntil[free] = until
	return cPiece{free, width}
}

// zeros gives an array that is set to zero in whole blocks, as the activations read it.
func (c *cPass) zeros(from, until, width int) cPiece {
	piece := c.array(from, until, width)
	c.line("memset(%s, 0, sizeof(float) * %d);", piece, wholeBlocks(width))
	return piece
}

// own gives one array that holds an input of a node, and that the node may overwrite.
func (c *cPass) own(at, input int) cPiece {
	until, pieces := at, c.results[input]
	if at < len(c.nodes) {
		until = c.lastUse[at]
	}
	if only := pieces[0]; len(pieces) == 1 && only.array >= 0 && c.busyUntil[only.array] == at {
		c.busyUntil[only.array] = until
		return only
	}
	to, first := c.zeros(at, until, c.nodes[input].Width), 0
	for _, piece := range pieces {
		if piece.array >= 0 {
			c.line("memcpy(%s + %d, %s, sizeof(float) * %d);", to, first, piece, piece.width)
		} else {
			for _, run := range floatRuns(c.Plain) {
				c.line("policy_normalize(%s + %d, %s);", to, first+run.Row, c.runArguments(c.Plain, run, "obs"))
			}
		}
		first += piece.width
	}
	return to
}

func (c *cPass) write(x *node) []cPiece {
	var out cPiece
	switch x.Op {
	case nn.Floats:
		out = cPiece{array: -1, width: x.Width}
	case nn.Concat:
		return slices.Concat(each(x.Inputs, func(input int) []cPiece { return c.results[input] })...)
	case nn.Linear:
		out = c.linear(x)
	case nn.Image:
		out = c.image(x)
	case nn.Conv:
		out = c.conv(x)
	case nn.MaxPool:
		out = c.maxPool(x)
	case nn.LayerNorm:
		out = c.own(x.number, x.Inputs[0])
		c.Helpers["layer_norm"] = true
		gain, bias := x.tensors[0].At, x.tensors[1].At
		c.line("if (!policy_layer_norm(%s, %d, w + %d, w + %d)) return POLICY_OVERFLOW;", out, x.Width, gain, bias)
	case nn.Attention:
		out = c.attention(x)
	case nn.GRU:
		out = c.gru(x)
	case nn.Tanh, nn.ReLU:
		out = c.own(x.number, x.Inputs[0])
		c.activate(x.Op, out)
	case nn.Add:
		other := c.own(x.number, x.Inputs[1])
		c.busyUntil[other.array] = max(c.lastUse[x.number], x.number+1) // so that the next is another array
		out = c.own(x.number, x.Inputs[0])
		c.line("for (int k = 0; k < %d; k++) %s[k] += %s[k];", x.Width, out, other)
	default:
		panic("export: C has no " + x.Op)
	}
	return []cPiece{out}
}

func (c *cPass) activate(activation nn.Op, x cPiece) {
	c.Helpers[string(activation)] = true
	c.line("policy_"+string(activation)+"(%s, %d);", x, x.width)
}

func (c *cPass) refuseOverflow(x cPiece) {
	c.line("if (!policy_finite(%s, %d)) return POLICY_OVERFLOW;", x, x.width)
}

func (c *cPass) linear(x *node) cPiece {
	out, weights := c.array(x.number, c.lastUse[x.number], x.Width), x.tensors[0]
	c.line("memcpy(%s, w + %d, sizeof(float) * %d); /* %s */", out, x.tensors[2].At, wholeBlocks(x.Width), cRemark(x.Name))
	c.addCategories(out, x.tensors[1], 0, "obs")
	row := 0
	for _, input := range x.Inputs {
		for _, piece := range c.results[input] {
			rows := weights.rows(row, piece.width)
			if piece.array < 0 {
				c.addFloats(out, rows, c.Plain, "obs")
			} else {
				c.line(c.multiplier(x, rows)+"(%s, %s, w + %d, %d, %d);", out, piece, rows.At, rows.Rows, rows.Columns)
			}
			row += piece.width
		}
	}
	c.refuseOverflow(out)
	return out
}

// addCategories adds a table's rows to some sums. Reader 0 is the observation's, and the rest are the sets'.
func (c *cPass) addCategories(to cPiece, table block, reader int, from string) {
	if table.Rows == 0 {
		return
	}
	c.Helpers["categories"], c.Helpers[fmt.Sprint("categories", reader)] = true, true
	c.line("if (!policy_take_categories(%s, %s, policy_categories%d, %d, w + %d, %d)) return POLICY_BAD_CATEGORY;",
		to, from, reader, len(c.schemas()[reader].Inputs.Categories), table.At, table.Columns)
}

func (c *cPass) addFloats(to cPiece, weights block, r reader, from string) {
	for _, run := range floatRuns(r) {
		c.Helpers["floats"] = true
		rows := weights.rows(run.Row, run.Count)
		c.line("policy_take_floats(%s, %s, w + %d, %d);", to, c.runArguments(r, run, from), rows.At, rows.Columns)
	}
}

// runArguments are those with which a run of floats is normalised.
func (c *cPass) runArguments(r reader, run cRun, from string) string {
	c.Helpers["normalize"] = true
	mean, scale := r.Mean.At+run.Row, r.Scale.At+run.Row
	return fmt.Sprintf("%s + %d, %d, w + %d, w + %d, w[%d]", from, run.At, run.Count, mean, scale, c.Limit.At)
}

func (c *cPass) attention(x *node) cPiece {
	set, heads := c.Inputs.Sets[x.Set], x.Width/compute.HeadWidth
	context := c.own(x.number, x.Inputs[0])
	out := c.zeros(x.number, c.lastUse[x.number], x.Width)
	features := c.array(x.number, x.number, x.Width)
	pool := c.zeros(x.number, x.number, 2*heads)
	c.busyUntil[context.array] = x.number
	c.Helpers["pool"] = true
	c.eachElement(set, func() {
		c.line("memcpy(%s, %s, sizeof(float) * %d);", features, context, wholeBlocks(x.Width))
		c.addCategories(features, x.tensors[1], x.Set+1, "element")
		c.addFloats(features, x.tensors[0], x.elements, "element")
		c.refuseOverflow(features)
		c.activate(nn.Op(x.Activation), features)
		c.line("policy_pool_in(%s, %s, %s, w + %d, %d);", out, pool, features, x.tensors[2].At, heads)
	})
	return out
}

func (c *cPass) gru(x *node) cPiece {
	sums := c.own(x.number, x.Inputs[0])
	out, product := c.zeros(x.number, c.lastUse[x.number], x.Width), c.zeros(x.number, x.number, 3*x.Width)
	c.busyUntil[sums.array] = x.number
	c.NextMemory = out.String()
	c.line("policy_multiply(%s, actor->memory, w + %d, %d, %d);", product, x.tensors[0].At, x.Width, 3*x.Width)
	c.refuseOverflow(product)
	c.line("policy_gru(%s, %s, %s, actor->memory);", out, sums, product)
	return out
}
