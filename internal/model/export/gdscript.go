package export

import (
	"bytes"
	"embed"
	"encoding/base64"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/template"
	"unicode"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/lib/godotplugin"
)

//go:embed *.gd.tmpl
var gdTemplates embed.FS

const (
	// gdProductsPerMillisecond is roughly what GDScript does on a desktop's processor.
	gdProductsPerMillisecond = 100_000
	// gdMaxProducts makes a decision take about a fifth of a second, and gdMaxValues a script of 45 MB.
	gdMaxProducts, gdMaxValues = 200 * gdProductsPerMillisecond, 1 << 23
)

// gdFile is what the template fills in.
type gdFile struct {
	*gdPass
	Path            string
	Noise           float32
	Inputs, Outputs []Port
	// These are the entries of the script's tables.
	Fields, Actions, Preparations []string
}

func writeGDScript(n *network, o Options) (File, error) {
	if err := checkForGDScript(n); err != nil {
		return File{}, err
	}
	g := &gdFile{gdPass: newGDPass(n), Path: "res://" + o.FileName, Noise: o.Noise}
	for i, f := range n.World.Observation {
		g.Fields = append(g.Fields, g.fieldEntry(f, n.isPicture(i)))
		g.Inputs = append(g.Inputs, gdFieldPort(f))
	}
	if n.Masked {
		const meaning = "false forbids an option; training had it, so it must be given"
		g.Inputs = append(g.Inputs, Port{godotplugin.MaskKey, "bool", []int{n.MaskSize}, meaning})
	}
	for i, values := range n.actionValues() {
		g.addHead(n.Action[i], values)
	}
	g.Preparations = each(n.Pictures, gdPictureEntry)

	functions := template.FuncMap{"float": gdFloat, "quote": gdQuote, "remark": cRemark}
	t, err := template.New("policy.gd.tmpl").Funcs(functions).ParseFS(gdTemplates, "*")
	if err != nil {
		return File{}, err
	}
	var out bytes.Buffer
	if err := t.Execute(&out, g); err != nil {
		return File{}, err
	}
	return File{Data: out.Bytes(), Inputs: g.Inputs, Outputs: g.Outputs, Usage: g.usage()}, nil
}

func checkForGDScript(n *network) error {
	const advice = "Train a smaller network, or use --format c in a GDExtension."
	if products := n.design.Cost().Products; products > gdMaxProducts {
		return finding.Refuse(fmt.Sprintf("one decision of group %s would take about %.0f ms in GDScript",
			n.Name, products/gdProductsPerMillisecond),
			fmt.Sprintf("It has %.0f multiplications, and the limit is %d.", products, gdMaxProducts), advice)
	}
	if len(n.values) > gdMaxValues {
		return finding.Refuse(fmt.Sprintf("group %s has %d weights; the limit for GDScript is %d",
			n.Name, len(n.values), gdMaxValues), advice)
	}
	return nil
}

func (g *gdFile) usage() string {
	lines := []string{"Make it the script of the Sync node. Without Godot RL Agents, call act() on its Actor."}
	if g.Interval() == 0 {
		lines = append(lines, fmt.Sprintf("The time between decisions is not known. "+
			"Set the node's Action Repeat to what it was in training, if that was not %d.", godotplugin.DefaultActionRepeat))
	}
	if milliseconds := g.design.Cost().Products / gdProductsPerMillisecond; milliseconds >= 1 {
		lines = append(lines, fmt.Sprintf("This network is large for GDScript: a decision takes about %.0f ms.",
			milliseconds))
	}
	return strings.Join(lines, "\n")
}

// PolicyName is that of the AIControllers which the group stands for.
func (g *gdFile) PolicyName() string {
	if g.Name == env.DefaultGroup {
		return godotplugin.SharedPolicy
	}
	return g.Name
}

// Seconds is the interval, with all its digits.
func (g *gdFile) Seconds() string { return gdNumber(g.design.Interval, 64) }

// ActionRepeat is the interval in the plugin's ticks.
func (g *gdFile) ActionRepeat() string {
	if g.design.Interval == 0 {
		return gdFloat(godotplugin.DefaultActionRepeat)
	}
	const precision = 1e4 // an interval may have been a float32
	return gdNumber(math.Round(g.design.Interval*godotplugin.TicksPerSecond*precision)/precision, 64)
}

// MaskKey is the key under which an observation may hold its mask. It is empty if a field has that name.
func (g *gdFile) MaskKey() string {
	if slices.ContainsFunc(g.World.Observation, func(f env.Field) bool { return f.Name == godotplugin.MaskKey }) {
		return ""
	}
	return godotplugin.MaskKey
}

// AgentIDs counts the categories of the field that the setting agent_ids adds, which a game does not give. It may be 0.
func (g *gdFile) AgentIDs() int {
	last := g.World.Observation[len(g.World.Observation)-1]
	if last.Name != "agent_id" || last.Kind != env.KindCategories || last.Size() != 1 {
		return 0
	}
	return int(last.High[0]) + 1
}

// Weights gives the values in base64, which Godot reads far sooner than it parses numbers.
func (g *gdFile) Weights() string {
	var text strings.Builder
	for line := range slices.Chunk(appendValues(nil, g.values), 90) {
		text.WriteString(base64.StdEncoding.EncodeToString(line) + "\n")
	}
	return text.String()
}

// TextSize, Epsilon and HeadWidth are for the template.
func (*gdFile) TextSize() int    { return env.TextSize }
func (*gdFile) Epsilon() float32 { return compute.LayerNormEpsilon }
func (*gdFile) HeadWidth() int   { return compute.HeadWidth }

func (g *gdFile) fieldEntry(f env.Field, isPicture bool) string {
	entry := gdEntry{}.with("name", gdQuote(f.Name))
	if f.HasElements() {
		g.Uses["sets"] = true
		element := each(f.Element, func(part env.Field) string { return g.fieldEntry(part, false) })
		entry = entry.with("is_optional", f.Kind == env.KindOptional).with("most", f.Most())
		return entry.with("element", gdArray(element)).String()
	}
	size := f.Size()
	switch {
	case f.Text:
		g.Uses["text"] = true
		entry = entry.with("is_text", true)
	case f.Kind == env.KindCategories:
		entry = entry.with("low", gdArray(each(f.Low, gdFloat))).with("high", gdArray(each(f.High, gdFloat)))
		entry = entry.with("clamps", f.Clamp)
	case f.Kind == env.KindImage:
		g.Uses["camera"], size = true, byteCount(f)
		entry = entry.with("is_image", true).with("channels", interleavedChannels(f))
	case godotplugin.IsCamera(f.Name, f.Shape):
		g.Uses["camera"] = true
		entry = entry.with("channels", interleavedChannels(f))
	}
	if isPicture {
		entry = entry.with("is_picture", true)
	}
	return entry.with("size", size).String()
}

// interleavedChannels counts the channels that lie side by side in a pixel of a camera's image.
func interleavedChannels(f env.Field) int {
	if len(f.Shape) != 3 || f.ChannelsFirst {
		return 1
	}
	return f.Shape[2]
}

func gdFieldPort(f env.Field) Port {
	port := Port{f.Name, "float", append([]int{}, f.Shape...), describeField(f)}
	keys := strings.Join(each(f.Element, func(part env.Field) string {
		return fmt.Sprintf("%s (%d)", part.Name, part.Size())
	}), ", ")
	switch {
	case f.Text:
		port.Type, port.Shape = "String", []int{}
	case f.Kind == env.KindImage:
		port.Type = "PackedByteArray"
		port.Meaning += "; or that in hex, or an Image"
	case f.Kind == env.KindCategories:
		port.Type = "int"
	case f.Kind == env.KindOptional:
		port.Type, port.Shape, port.Meaning = "Dictionary", []int{}, "null, or a dictionary of: "+keys
	case f.Kind == env.KindSet:
		port.Type, port.Meaning = "Dictionary", fmt.Sprintf("an array of up to %d dictionaries of: %s", f.Most(), keys)
	}
	return port
}

// addHead gives a choice the type of its lowest option. A Godot game got its choices from JSON, as floats,
// and its match statements and dictionaries tell those from ints.
func (g *gdFile) addHead(h env.Head, values []actionValue) {
	port := Port{h.Name, "float", []int{}, describeHead(h)}
	trainedInGodot := g.Protocol == godotplugin.OneSpace || g.Protocol == godotplugin.NamedPolicies
	bound := gdFloat
	if h.Kind != env.KindContinuous && !trainedInGodot {
		port.Type = "int"
		bound = func(v float32) string { return strconv.Itoa(int(v)) }
	}
	if len(h.Shape) > 0 {
		port.Shape = []int{h.Size()}
	}
	parts := each(values, func(v actionValue) string {
		return fmt.Sprintf("[%d, %d, %s, %s]", v.From, v.Options, bound(v.Low), bound(v.High))
	})
	entry := gdEntry{}.with("name", gdQuote(h.Name)).with("is_array", len(h.Shape) > 0).with("parts", gdArray(parts))
	g.Actions = append(g.Actions, entry.String())
	g.Outputs = append(g.Outputs, port)
}

func gdPictureEntry(s picture) string {
	var planes []string
	for _, plane := range s.Planes {
		planes = append(planes, fmt.Sprintf("[%d, %s]", plane.First, gdFloat(plane.Class)))
	}
	entry := gdEntry{}.with("old_height", s.Axes.Height).with("old_width", s.Axes.Width)
	entry = entry.with("height", s.Height).with("width", s.Width).with("step", s.Step()).with("gap", s.Gap())
	entry = entry.with("has_categories", s.IsCategories()).with("is_grey", s.Grey)
	entry = entry.with("deflickers", s.Deflicker).with("stack", s.Stack)
	if s.IsFloats() {
		entry = entry.with("low", gdFloat(s.Low())).with("scale", gdFloat(s.Scale()))
	}
	return entry.with("planes", gdArray(planes)).String()
}

// gdEntry is the literal of a dictionary.
type gdEntry []string

func (e gdEntry) with(key string, value any) gdEntry {
	return append(e, fmt.Sprintf("%q: %v", key, value))
}

func (e gdEntry) String() string { return "{" + strings.Join(e, ", ") + "}" }

func gdArray(items []string) string { return "[" + strings.Join(items, ", ") + "]" }

func gdFloat(v float32) string { return gdNumber(float64(v), 32) }

func gdNumber(v float64, bits int) string {
	text := strconv.FormatFloat(v, 'g', -1, bits)
	if !strings.ContainsAny(text, ".e") {
		text += ".0"
	}
	return text
}

// gdQuote gives a string's literal, which is all on one line, and so is also safe in a comment.
func gdQuote(text string) string {
	var literal strings.Builder
	for _, r := range text {
		switch {
		case r == '"' || r == '\\':
			literal.WriteString(`\` + string(r))
		case r == 0: // which Godot's strings cannot hold
			literal.WriteRune(unicode.ReplacementChar)
		case unicode.IsPrint(r):
			literal.WriteRune(r)
		default:
			fmt.Fprintf(&literal, `\U%06X`, r)
		}
	}
	return `"` + literal.String() + `"`
}
