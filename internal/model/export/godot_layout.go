package export

import (
	"errors"
	"fmt"
	"slices"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/lib/godotplugin"
)

// godotHead is a head as the plugin has them: some continuous values, or one choice.
type godotHead struct {
	name string
	// head is its index in the policy's action, and from its place among the network's outputs.
	head, from          int
	continuous, options int
}

func godotHeads(n *network, order []int) (heads []godotHead) {
	actionValues := n.actionValues()
	for _, i := range order {
		h := n.Action[i]
		if h.Kind == env.KindContinuous {
			heads = append(heads, godotHead{name: h.Name, head: i, from: actionValues[i][0].From, continuous: h.Size()})
			continue
		}
		for _, o := range actionValues[i] {
			heads = append(heads, godotHead{name: h.Name, head: i, from: o.From, options: o.Options})
		}
	}
	return heads
}

// width is the number of outputs that are the head's.
func (h godotHead) width(d godotplugin.Decoder) int {
	if d.Packed && h.options > 0 {
		return 1
	}
	return h.continuous + h.options
}

// headStarts gives the output at which a decoder begins each head, and last the number of outputs.
func headStarts(heads []godotHead, d godotplugin.Decoder) []int {
	skips := d.Logits && slices.ContainsFunc(heads, func(h godotHead) bool { return h.options > 0 })
	starts := []int{0}
	for i, h := range heads {
		next := starts[i] + h.width(d)
		if skips {
			next += h.continuous
		}
		starts = append(starts, next)
	}
	return starts
}

type slotKind int

const (
	freeSlot       slotKind = iota
	continuousSlot          // one of a continuous head's values
	numberSlot              // the number of a discrete head's option
	logitSlot
)

// slot is what one output holds.
type slot struct {
	kind        slotKind
	head, index int
}

// godotLayout is an output from which several decoders take the same action. That is often possible,
// since only the differences between logits matter: one of them can be whatever another decoder needs.
type godotLayout struct {
	heads []godotHead
	slots []slot
	// anchors has, for each head that is read as logits, the one that stands in another's slot, or else the first.
	anchors map[int]anchor
}

type anchor struct {
	option int
	shared slot
}

var errNoLayout = errors.New("plugins from before May 2024 read these heads from other outputs than later " +
	"ones do, and no graph suits both")

func arrange(heads []godotHead, decoders []godotplugin.Decoder) (*godotLayout, error) {
	l := &godotLayout{heads: heads, anchors: map[int]anchor{}}
	for _, d := range decoders {
		if err := l.placeValues(d); err != nil {
			return nil, err
		}
	}
	if i := slices.IndexFunc(decoders, func(d godotplugin.Decoder) bool { return d.Logits }); i >= 0 {
		packed := slices.ContainsFunc(decoders, func(d godotplugin.Decoder) bool { return d.Packed })
		return l, l.placeLogits(headStarts(heads, decoders[i]), packed)
	}
	return l, nil
}

// placeValues fills the slots that a decoder takes at their face value.
func (l *godotLayout) placeValues(d godotplugin.Decoder) error {
	starts := headStarts(l.heads, d)
	l.slots = append(l.slots, make([]slot, max(0, starts[len(l.heads)]-len(l.slots)))...)
	for i, h := range l.heads {
		if d.TwoOptions && h.options > 2 {
			return fmt.Errorf("%s has %d options, and plugins from before May 2024 can choose only between two",
				h.name, h.options)
		}
		var wanted []slot
		for j := range h.continuous {
			wanted = append(wanted, slot{continuousSlot, i, j})
		}
		if h.options > 0 && !d.Logits {
			wanted = append(wanted, slot{numberSlot, i, 0})
		}
		for j, s := range wanted {
			if held := l.slots[starts[i]+j]; held.kind != freeSlot && held != s {
				return errNoLayout
			}
			l.slots[starts[i]+j] = s
		}
	}
	return nil
}

// placeLogits fits each head's around the values. An option other than the first is chosen only if
// its logit is above 0. So it cannot share with a real, nor with a number that must be exactly 0, as a packed one may.
func (l *godotLayout) placeLogits(starts []int, packed bool) error {
	for i, h := range l.heads {
		var a anchor
		for option := range h.options {
			held := &l.slots[starts[i]+option]
			switch {
			case held.kind == freeSlot:
				*held = slot{logitSlot, i, option}
			case a.shared.kind != freeSlot, option > 0 && (held.kind == continuousSlot || packed):
				return errNoLayout
			default:
				a = anchor{option, *held}
			}
		}
		if h.options > 0 {
			l.anchors[i] = a
		}
	}
	return nil
}

// build makes the output. If the scores have been drawn already, the plugin must not draw from them again.
func (l *godotLayout) build(g *graph, n *network, scores, continuous string, drawn bool) string {
	tensors := map[slot]string{} // each holds a run of slots, from index 0
	for i, h := range l.heads {
		if h.continuous > 0 { // some versions do not clamp
			own := g.slice(continuous, h.from-n.MaskSize, h.continuous)
			tensors[slot{continuousSlot, i, 0}] = g.op("Clip", own, g.scalar(-1), g.scalar(1))
		} else if slices.Contains(l.slots, slot{numberSlot, i, 0}) {
			best := g.opWith("ArgMax", []string{g.slice(scores, h.from, h.options)}, whole("axis", 1))
			tensors[slot{numberSlot, i, 0}] = g.cast(best, "float32")
		}
	}
	for i := range l.heads {
		if a := l.anchors[i]; a.option > 0 { // a quarter rounds to 0, and is above it
			tensors[a.shared] = g.op("Max", tensors[a.shared], g.scalar(0.25))
		}
	}
	for i, h := range l.heads {
		a, asLogits := l.anchors[i]
		if !asLogits || h.options == 1 && a.shared.kind != freeSlot {
			continue
		}
		x := g.slice(scores, h.from, h.options)
		if drawn || a.shared.kind == continuousSlot { // a lead that neither a draw nor a negative anchor can undo
			x = g.op("Mul", g.op("Hardmax", x), g.scalar(100))
		}
		x = g.op("Sub", x, g.slice(x, a.option, 1))
		if s := a.shared; s.kind != freeSlot {
			x = g.op("Add", x, g.slice(tensors[slot{s.kind, s.head, 0}], s.index, 1))
		}
		tensors[slot{logitSlot, i, 0}] = x
	}
	return l.gather(g, tensors)
}

// gather puts the tensors' columns in their slots. A free slot, which nothing reads, repeats the first column.
func (l *godotLayout) gather(g *graph, tensors map[slot]string) string {
	var parts []string
	firstColumns, width := map[slot]int{}, 0
	for i, h := range l.heads {
		for kind, columns := range []int{continuousSlot: h.continuous, numberSlot: 1, logitSlot: h.options} {
			if run := (slot{slotKind(kind), i, 0}); tensors[run] != "" {
				parts = append(parts, tensors[run])
				firstColumns[run] = width
				width += columns
			}
		}
	}
	columns := each(l.slots, func(s slot) int { return firstColumns[slot{s.kind, s.head, 0}] + s.index })
	return g.columns(g.join(parts), columns, len(columns))
}
