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
	"github.com/surefoot-rl/surefoot/internal/model/schema"
)

//go:embed policy.c.tmpl
var cTemplate string

// cBlock is how many outputs of a layer are summed together.
const cBlock = 32

// cFile is what the template fills in.
type cFile struct {
	*cPass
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
	ActionValues    []actionValue
}

// schemas lists the observation's, and then that of each set's elements.
func (n *network) schemas() []*schema.Schema {
	return append([]*schema.Schema{n.Schema}, n.Elements...)
}

// Categories lists those of each of the schemas, if the statements read them.
func (c *cFile) Categories() (tables [][]cCategory) {
	for i, s := range c.schemas() {
		var table []cCategory
		for j := 0; j < len(s.Inputs.Categories) && c.Helpers[fmt.Sprint("categories", i)]; j++ {
			low, high := s.Classes[j][0], s.Classes[j][1]
			table = append(table, cCategory{Category: s.Inputs.Categories[j], Low: low, High: high, Clamp: s.Clamped[j]})
		}
		tables = append(tables, table)
	}
	return tables
}

// floatRuns finds where a reader's floats lie side by side.
func floatRuns(r reader) (runs []cRun) {
	for row, at := range r.Inputs.Floats {
		if last := len(runs) - 1; last >= 0 && runs[last].At+runs[last].Count == at {
			runs[last].Count++
		} else {
			runs = append(runs, cRun{At: at, Count: 1, Row: row})
		}
	}
	return runs
}

// HasText reports whether any field is one.
func (c *cFile) HasText() bool { return c.hasField(func(f env.Field) bool { return f.Text }) }

// TextSize is for the template.
func (*cFile) TextSize() int { return env.TextSize }

// Epsilon is layer normalisation's.
func (*cFile) Epsilon() float32 { return compute.LayerNormEpsilon }

// cPart is a field or a head, with the macro for its place.
type cPart struct {
	Macro string
	At    int
	// Bytes, for an image of those, is their number, which has a macro too.
	BytesMacro string
	Bytes      int
	Port
}

// cRun is some floats of an observation, from At on, that meet a layer's weights from Row on.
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
	c := newCFile(n, prefix)
	c.Library = slices.Contains([]string{".c", ".cc", ".cpp"}, filepath.Ext(o.FileName))
	c.Noise = o.Noise
	c.Identity = crc32.ChecksumIEEE(appendValues([]byte(o.FileName), n.values))

	// The template is written with the prefix "policy", so that it reads as C.
	rename := strings.NewReplacer("policy_", prefix+"_", "POLICY_", strings.ToUpper(prefix)+"_")
	source := rename.Replace(strings.TrimSpace(cImagesTemplate) + cTemplate)
	functions := template.FuncMap{"float": cFloat, "floats": cFloats, "remark": cRemark}
	t, err := template.New("").Funcs(functions).Parse(source)
	if err != nil {
		return File{}, err
	}
	var out bytes.Buffer
	if err := t.Execute(&out, c); err != nil {
		return File{}, err
	}

	file := File{
		Data:        out.Bytes(),
		Fingerprint: fmt.Sprintf("%016x", c.Fingerprint),
		Inputs:      ports("obs", c.Fields),
		Outputs:     ports("action", c.Actions),
		Usage:       c.usage(prefix),
	}
	if n.Memory() > 0 {
		const meaning = "zeros at an agent's birth; each call moves it on"
		file.Inputs = append(file.Inputs, Port{"actor.memory", "float", []int{n.Memory()}, meaning})
	}
	if n.Repeats() || n.KeepsFrames() {
		meaning := "keeps an agent's " + n.describeCarried() + "; zeros at its birth"
		file.Inputs = append(file.Inputs, Port{"actor", prefix + "_actor", []int{}, meaning})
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
	if c.Remembers() {
		actor = "&actor"
	}
	if c.Masked {
		mask = "mask"
	}
	return actor + ", obs, " + mask + ", action"
}

func (c *cFile) usage(prefix string) string {
	text := fmt.Sprintf("Call %s_act(%s)", prefix, c.Arguments())
	if c.Remembers() {
		text += fmt.Sprintf(", with a %s_actor for each agent, zeroed at its birth", prefix)
	}
	if c.Repeats() {
		text += ".\n" + c.describeRepeat()
	}
	if i := slices.IndexFunc(c.Fields, func(p cPart) bool { return p.Bytes > 0 }); i >= 0 {
		text += fmt.Sprintf(".\nGive an image with memcpy(obs + %s, pixels, %s)", c.Fields[i].Macro, c.Fields[i].BytesMacro)
	}
	if c.HasText() {
		text += fmt.Sprintf(". Fill a text with %s_encode_text", prefix)
	}
	return text + fmt.Sprintf(". Its fingerprint is %016x.", c.Fingerprint)
}

func newCFile(n *network, prefix string) *cFile {
	macroPrefix := strings.ToUpper(prefix)
	c := &cFile{
		cPass: newCPass(n, prefix), Magic: weightsMagic, Block: cBlock, Fingerprint: n.fingerprint(),
		Numbers: n.values, ActionValues: slices.Concat(n.actionValues()...),
	}
	at := 0
	for i, name := range macroNames(each(n.World.Observation, func(f env.Field) string { return f.Name })) {
		f := n.World.Observation[i]
		shape := append([]int{}, f.Shape...)
		if f.HasElements() {
			shape = []int{f.Size()}
		}
		part := cPart{Macro: macroPrefix + "_OBS_AT_" + name, At: at, Port: Port{f.Name, "float", shape, describeField(f)}}
		if f.Kind == env.KindImage {
			part.Type = "unsigned char"
			part.BytesMacro, part.Bytes = macroPrefix+"_OBS_BYTES_"+name, byteCount(f)
		}
		c.Fields = append(c.Fields, part)
		at += f.Size()
	}
	at = 0
	for i, name := range macroNames(each(n.Action, func(h env.Head) string { return h.Name })) {
		h := n.Action[i]
		port := Port{h.Name, "float", append([]int{}, h.Shape...), describeHead(h)}
		c.Actions = append(c.Actions, cPart{Macro: macroPrefix + "_ACTION_AT_" + name, At: at, Port: port})
		at += h.Size()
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
