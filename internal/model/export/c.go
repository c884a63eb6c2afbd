package export

import (
	"bytes"
	_ "embed"
	"fmt"
	"hash/crc32"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/compute"
)

//go:embed policy.c.tmpl
var cTemplate string

// cBlock is how many outputs of a layer are summed together.
const cBlock = 32

// cFile is what the template fills in.
type cFile struct {
	*network
	// Library means that the file is to be compiled by itself, and not included.
	Library bool
	Magic   string
	Block   int
	// Identity tells this file from another whose names begin alike.
	Identity        uint32
	Noise           float32
	Fingerprint     uint64
	Numbers         []float32
	Fields, Actions []cPart
	// Readers are the observation's, and then each set's elements'.
	Readers []cReader
	Outlets []outlet
	Widest  int
	// Features counts what follows the floats into the first layer: the sets' summaries, and the memory.
	Features int
}

// cReader is a reader, laid out for C.
type cReader struct {
	reader
	Number int
	// Runs are the stretches that hold floats.
	Runs       []cRun
	Categories []cCategory
}

// cTake is the code that sets an array to a layer's sums, from what a reader finds at From and from the features so far.
type cTake struct {
	cReader
	Layer    layer
	To, From string
	Limit    block
}

// Take is for the template.
func (c *cFile) Take(reader int, l layer, to, from string) cTake {
	return cTake{c.Readers[reader], l, to, from, c.Limit}
}

// Floats is the rows of the layer's weights that a run meets.
func (t cTake) Floats(r cRun) block { return t.Layer.Weights.rows(r.Row, r.Count) }

// Rest is those that the features meet.
func (t cTake) Rest() block {
	return t.Layer.Weights.rows(t.Mean.Columns, t.Layer.Weights.Rows-t.Mean.Columns)
}

func newCReader(r reader, number int) cReader {
	c, at, row := cReader{reader: r, Number: number}, 0, 0
	for _, f := range r.Observation {
		if f.Kind == env.KindFloats {
			if last := len(c.Runs) - 1; last >= 0 && c.Runs[last].At+c.Runs[last].Count == at {
				c.Runs[last].Count += f.Size()
			} else {
				c.Runs = append(c.Runs, cRun{at, f.Size(), row})
			}
			row += f.Size()
		}
		at += f.Size()
	}
	for i, category := range r.Inputs.Categories {
		c.Categories = append(c.Categories, cCategory{category, r.Classes[i][0], r.Classes[i][1], r.Clamped[i]})
	}
	return c
}

// HasFloats reports whether any reader has some.
func (c *cFile) HasFloats() bool {
	return slices.ContainsFunc(c.Readers, func(r cReader) bool { return r.Runs != nil })
}

// HasCategories is the same for categories.
func (c *cFile) HasCategories() bool {
	return slices.ContainsFunc(c.Readers, func(r cReader) bool { return r.Categories != nil })
}

// HasText reports whether any field is one.
func (c *cFile) HasText() bool { return c.hasField(func(f env.Field) bool { return f.Text }) }

// TextSize is for the template.
func (*cFile) TextSize() int { return env.TextSize }

// Uses reports whether the network needs an activation.
func (c *cFile) Uses(a compute.Activation) bool {
	return a == compute.Tanh && (c.Memory() > 0 || c.Squashed) || len(c.Sets) > 0 && c.Sets[0].Element.Activation == a || c.Layers[0].Activation == a
}

// cPart is a field or a head, with the macro for its place.
type cPart struct {
	Macro string
	At    int
	Port
}

type cRun struct {
	At, Count, Row int
}

type cCategory struct {
	compute.Category
	Low, High float32
	Clamp     bool
}

func writeC(n *network, o Options) (File, error) {
	prefix := Prefix(o.FileName)
	c := newCFile(n, strings.ToUpper(prefix))
	c.Library = slices.Contains([]string{".c", ".cc", ".cpp"}, filepath.Ext(o.FileName))
	c.Noise, c.Identity = o.Noise, crc32.ChecksumIEEE(appendValues([]byte(o.FileName), n.values))

	// The template is written with the prefix "policy", so that it reads as C.
	source := strings.NewReplacer("policy_", prefix+"_", "POLICY_", strings.ToUpper(prefix)+"_").Replace(cTemplate)
	t, err := template.New("").Funcs(template.FuncMap{"float": cFloat, "floats": cFloats, "remark": cRemark, "blocks": wholeBlocks, "plus": plus, "times": times}).Parse(source)
	if err != nil {
		return File{}, err
	}
	var out bytes.Buffer
	if err := t.Execute(&out, c); err != nil {
		return File{}, err
	}

	file := File{
		Data: out.Bytes(), Fingerprint: fmt.Sprintf("%016x", c.Fingerprint), Inputs: ports("obs", c.Fields), Outputs: ports("action", c.Actions),
		Usage: c.usage(prefix),
	}
	if n.Memory() > 0 {
		file.Inputs = append(file.Inputs, Port{"actor.memory", "float", []int{n.Memory()}, "zeros at an agent's birth; each call moves it on"})
	}
	if n.MaskSize > 0 {
		meaning := "0 forbids an option; NULL allows all"
		if n.Masked {
			meaning = "0 forbids an option; training had it, so it must be given"
		}
		file.Inputs = append(file.Inputs, Port{"mask", "unsigned char", []int{n.MaskSize}, meaning})
	}
	return file, nil
}

// Arguments are those of the simplest call that can act.
func (c *cFile) Arguments() string {
	actor, mask := "NULL", "NULL"
	if c.Memory() > 0 {
		actor = "&actor"
	}
	if c.Masked {
		mask = "mask"
	}
	return actor + ", obs, " + mask + ", action"
}

func (c *cFile) usage(prefix string) string {
	text := fmt.Sprintf("Call %s_act(%s)", prefix, c.Arguments())
	if c.Memory() > 0 {
		text += fmt.Sprintf(", with a %s_actor for each agent, zeroed at its birth", prefix)
	}
	if c.HasText() {
		text += fmt.Sprintf(". Fill a text with %s_encode_text", prefix)
	}
	return text + fmt.Sprintf(". Its fingerprint is %016x.", c.Fingerprint)
}

func newCFile(n *network, macroPrefix string) *cFile {
	c := &cFile{
		network: n, Magic: weightsMagic, Block: cBlock, Fingerprint: n.fingerprint(),
		Numbers: n.values, Outlets: slices.Concat(n.outlets()...),
	}
	at := 0
	for i, name := range macroNames(each(n.Observation, func(f env.Field) string { return f.Name })) {
		f := n.Observation[i]
		shape := append([]int{}, f.Shape...)
		if f.HasElements() {
			shape = []int{f.Size()}
		}
		port := Port{f.Name, "float", shape, describeField(f)}
		c.Fields = append(c.Fields, cPart{macroPrefix + "_OBS_AT_" + name, at, port})
		at += f.Size()
	}
	at = 0
	for i, name := range macroNames(each(n.Action, func(h env.Head) string { return h.Name })) {
		h := n.Action[i]
		port := Port{h.Name, "float", append([]int{}, h.Shape...), describeHead(h)}
		c.Actions = append(c.Actions, cPart{macroPrefix + "_ACTION_AT_" + name, at, port})
		at += h.Size()
	}
	c.Readers, c.Features = []cReader{newCReader(n.Plain, 0)}, n.Layers[0].Weights.Rows-n.Plain.Mean.Columns
	for i, s := range n.Sets {
		c.Readers = append(c.Readers, newCReader(s.Reader, i+1))
	}
	for _, l := range n.Layers {
		c.Widest = max(c.Widest, wholeBlocks(l.Bias.Columns))
	}
	return c
}

// Quads gives the place of each vector of four floats in a block.
func (*cFile) Quads() (places []int) {
	for at := 0; at < cBlock; at += 4 {
		places = append(places, at)
	}
	return places
}

func plus(a, b int) int  { return a + b }
func times(a, b int) int { return a * b }

func wholeBlocks(width int) int { return (width + cBlock - 1) / cBlock * cBlock }

func ports(array string, parts []cPart) []Port {
	return each(parts, func(p cPart) Port {
		return Port{p.Name, p.Type, p.Shape, fmt.Sprintf("at %s[%d], which is %s; %s", array, p.At, p.Macro, p.Meaning)}
	})
}

func cFloat(v float32) string {
	text := strconv.FormatFloat(float64(v), 'g', -1, 32)
	if !strings.ContainsAny(text, ".e") {
		text += ".0"
	}
	return text + "f"
}

func cFloats(values []float32) string {
	var text strings.Builder
	for line := range slices.Chunk(values, 8) {
		text.WriteString("\n    " + strings.Join(each(line, cFloat), ", ") + ",")
	}
	return text.String()
}
