// Package export writes a group's policy in the forms that a game ships: an ONNX graph, the
// same in the layouts of Godot RL Agents and ML-Agents, one GDScript file, one C file, and new weights for that file.
package export

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
)

// The formats.
const (
	ONNX     = "onnx"
	Godot    = "godot"
	C        = "c"
	Weights  = "weights"
	Unity    = "unity"
	GDScript = "gdscript"
)

// Formats lists them.
var Formats = []string{ONNX, GDScript, Godot, Unity, C, Weights}

// How an ONNX graph takes its mask.
const (
	MaskOptional = "optional"
	MaskRequired = "required"
	MaskNone     = "none"
)

// Masks lists them.
var Masks = []string{MaskOptional, MaskRequired, MaskNone}

// Options says what to write.
type Options struct {
	Format string
	// FileName has no folder. The names in a C file are made from it.
	FileName string
	// Noise is what the export acts with. In C, an actor may ask for another.
	Noise float32
	// Mask is for ONNX. Empty is MaskRequired for a policy that needs one, and otherwise MaskOptional.
	Mask string
	// Plugin is for Godot: the version of the plugin that will read the graph, or a project that has it.
	// Empty is the one in the game that Environment names. For Unity, it is the version of the ML-Agents package.
	Plugin string
	// Environment is what the policy was trained on, if that is known.
	Environment string
}

// File is an export, and how to use it.
type File struct {
	Data    []byte `json:"-"`
	Inputs  []Port `json:"inputs,omitempty"`
	Outputs []Port `json:"outputs,omitempty"`
	// Fingerprint is the same for a C file and for all weights that it can load.
	Fingerprint string `json:"fingerprint,omitempty"`
	// Interval is the seconds of game time between the observations that it was trained on, or 0 if unknown.
	Interval float64 `json:"interval,omitempty"`
	// Usage is a line for a person.
	Usage string `json:"-"`
}

// Port is a tensor of a graph, or a slice of one or of a C array.
type Port struct {
	Name string `json:"name"`
	Type string `json:"type"`
	// Shape begins with -1 where there is a batch.
	Shape   []int  `json:"shape"`
	Meaning string `json:"meaning"`
}

// ErrNeedsMask is the refusal to write an export that could act without a mask that training had.
var ErrNeedsMask = errors.New("was trained with a mask, and never learned to avoid what that forbade")

// Write exports a policy.
func Write(p *model.Policy, o Options) (File, error) {
	if p.Design.Masked && (o.Format == Godot || o.Mask == MaskOptional || o.Mask == MaskNone) {
		return File{}, fmt.Errorf("group %s %w", p.Design.Name, ErrNeedsMask)
	}
	n := newNetwork(p)
	if size := 4 * len(n.values); size > maxBytes {
		return File{}, fmt.Errorf("group %s has %d bytes of weights; the limit for an export is %d", n.Name, size, maxBytes)
	}
	file, err := n.write(o)
	file.Interval = p.Design.Interval
	return file, err
}

func (n *network) write(o Options) (File, error) {
	switch o.Format {
	case ONNX:
		return writeONNX(n, o), nil
	case Godot:
		return writeGodot(n, o)
	case GDScript:
		return writeGDScript(n, o)
	case Unity:
		return writeUnity(n, o)
	case C:
		return writeC(n, o)
	case Weights:
		return writeWeights(n, o), nil
	}
	return File{}, fmt.Errorf("there is no format %q", o.Format)
}

// maxBytes keeps a graph under protobuf's limit of 2 GiB, and C's offsets within an int.
const maxBytes = 1 << 30

const aText = "a text"

// textRecipe is env.EncodeText in words, for a graph, which takes no strings.
const textRecipe = aText + ", as counts: its words match [A-Za-z0-9]+|[^ \\t\\r\\n]; for each word, and each two " +
	"neighbours joined by a space, take the 32-bit FNV-1a hash h of the UTF-8, " +
	"and add 1 at h % 128 and at (h >> 16) % 128"

func describeField(f env.Field) string {
	switch {
	case f.Text:
		return aText
	case f.Kind == env.KindImage:
		return describeBytes(f)
	case f.Kind == env.KindFloats:
		return "raw values"
	case f.HasElements():
		parts := each(f.Element, func(part env.Field) string {
			if part.Text {
				return fmt.Sprintf("%s (%d, %s)", part.Name, part.Size(), aText)
			}
			return fmt.Sprintf("%s (%d)", part.Name, part.Size())
		})
		return fmt.Sprintf("a count, then room for %d of: %s", f.Most(), strings.Join(parts, ", "))
	case f.Clamp:
		return "categories " + span(f.Low, f.High) + "; a greater number counts as the last"
	}
	return "categories " + span(f.Low, f.High)
}

func describeHead(h env.Head) string {
	if h.Kind == env.KindBinary {
		return "binary: 0 or 1"
	}
	return string(h.Kind) + ": " + span(h.Low, h.High)
}

func span(low, high []float32) string { return bound(low) + " to " + bound(high) }

func bound(values []float32) string {
	const maxOptions = 8
	switch {
	case slices.Min(values) == slices.Max(values):
		return schema.Number(float64(values[0]))
	case len(values) > maxOptions:
		return fmt.Sprintf("%v...", values[:maxOptions])
	}
	return fmt.Sprint(values)
}

// describeCarried lists what an agent carries from step to step.
func (n *network) describeCarried() string {
	var parts []string
	if n.Memory() > 0 {
		parts = append(parts, "memory")
	}
	if n.KeepsFrames() {
		parts = append(parts, "earlier frames")
	}
	if n.Repeats() {
		parts = append(parts, "repeated action")
	}
	return strings.Join(parts, " and ")
}

func (n *network) describeRepeat() string {
	return fmt.Sprintf("Give it every observation: it takes each action %d times by itself", n.Repeat())
}
