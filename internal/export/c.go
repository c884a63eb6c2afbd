package export

import (
	"bytes"
	_ "embed"
	"fmt"
	"path/filepath"
	"regexp"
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
	Library         bool
	Magic           string
	Version, Block  int
	Fingerprint     uint64
	Numbers         []float32
	Fields, Actions []cPart
	// Runs are the stretches of the observation that hold floats.
	Runs       []cRun
	Categories []cCategory
	Outlets    []outlet
	Widest     int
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
}

func writeC(n *network, o Options) (File, error) {
	extension := filepath.Ext(o.FileName)
	prefix := identifier(strings.TrimSuffix(o.FileName, extension))
	if prefix == "" || prefix[0] <= '9' {
		prefix = strings.TrimSuffix("policy_"+prefix, "_")
	}
	c := newCFile(n, strings.ToUpper(prefix))
	c.Library = slices.Contains([]string{".c", ".cc", ".cpp"}, extension)

	// The template is written with the prefix "policy", so that it reads as C.
	source := strings.NewReplacer("policy_", prefix+"_", "POLICY_", strings.ToUpper(prefix)+"_").Replace(cTemplate)
	t, err := template.New("").Funcs(template.FuncMap{"float": cFloat, "floats": cFloats, "remark": cRemark, "blocks": wholeBlocks, "hasTanh": n.hasTanh}).Parse(source)
	if err != nil {
		return File{}, err
	}
	var out bytes.Buffer
	if err := t.Execute(&out, c); err != nil {
		return File{}, err
	}

	file := File{
		Data: out.Bytes(), Fingerprint: fmt.Sprintf("%016x", c.Fingerprint), Inputs: ports("obs", c.Fields), Outputs: ports("action", c.Actions),
		Usage: fmt.Sprintf("Call %s_act(NULL, obs, NULL, action). Its fingerprint is %016x.", prefix, c.Fingerprint),
	}
	if n.MaskSize > 0 {
		file.Inputs = append(file.Inputs, Port{"mask", "unsigned char", []int{n.MaskSize}, "0 forbids an option; NULL allows all"})
	}
	return file, nil
}

func newCFile(n *network, macroPrefix string) *cFile {
	c := &cFile{
		network: n, Magic: weightsMagic, Version: weightsVersion, Block: cBlock, Fingerprint: n.fingerprint(),
		Numbers: n.values, Outlets: slices.Concat(n.outlets()...),
	}
	macros := map[string]bool{}
	part := func(array, name string, at int, shape []int, meaning string) cPart {
		base := strings.TrimSuffix(macroPrefix+"_"+array+"_AT_"+strings.ToUpper(identifier(name)), "_")
		macro := base
		for i := 2; macros[macro]; i++ {
			macro = fmt.Sprintf("%s_%d", base, i)
		}
		macros[macro] = true
		return cPart{macro, at, Port{name, "float", append([]int{}, shape...), meaning}}
	}
	at, row := 0, 0
	for _, f := range n.Observation {
		c.Fields = append(c.Fields, part("OBS", f.Name, at, f.Shape, describeField(f)))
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
	at = 0
	for _, h := range n.Action {
		c.Actions = append(c.Actions, part("ACTION", h.Name, at, h.Shape, describeHead(h)))
		at += h.Size()
	}
	for i, category := range n.Inputs.Categories {
		c.Categories = append(c.Categories, cCategory{category, n.Classes[i][0], n.Classes[i][1]})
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

func wholeBlocks(width int) int { return (width + cBlock - 1) / cBlock * cBlock }

func (n *network) hasTanh() bool {
	return slices.ContainsFunc(n.Layers, func(l layer) bool { return l.Activation == compute.Tanh })
}

func ports(array string, parts []cPart) []Port {
	return each(parts, func(p cPart) Port {
		return Port{p.Name, p.Type, p.Shape, fmt.Sprintf("at %s[%d]; %s", array, p.At, p.Meaning)}
	})
}

var (
	notInIdentifier = regexp.MustCompile(`[^A-Za-z0-9]+`)
	// Stars, slashes, backslashes and trigraphs could end a comment or run into the next line.
	notInRemark = regexp.MustCompile(`[^ -~]|[*/\\?]`)
)

func identifier(text string) string {
	return strings.Trim(notInIdentifier.ReplaceAllString(text, "_"), "_")
}

func cRemark(text string) string { return notInRemark.ReplaceAllString(text, "_") }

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
