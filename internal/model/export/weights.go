package export

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"hash/fnv"
	"reflect"

	"github.com/surefoot-rl/surefoot/env"
)

const weightsMagic = "SFWEIGHT"

// fingerprint sums up all that a C file has compiled into it. Files that have been shipped
// compare it, so what it says of today's networks must never change.
func (n *network) fingerprint() uint64 {
	sum := fnv.New64a()
	note := func(format string, args ...any) { _, _ = fmt.Fprintf(sum, format+"\n", args...) }
	for _, f := range n.Observation {
		note("field %q %s %v", f.Name, f.Kind, f.Shape)
	}
	note("classes %v", n.Classes)
	for i, actionValues := range n.actionValues() {
		note("head %q %s %v", n.Action[i].Name, n.Action[i].Kind, n.Action[i].Shape)
		for _, o := range actionValues {
			note("%v %v", o.Low, o.High)
		}
	}
	d := n.design
	for _, width := range d.Hidden {
		note("layer %d %s", width, d.Activation)
	}
	note("layer %d ", n.output().Width)
	note("values %v", n.Values)
	for _, element := range n.Elements {
		for _, f := range element.Observation {
			note("element %q %s %v", f.Name, f.Kind, f.Shape)
		}
		note("set %v %d %s", element.Classes, d.SetHeads, d.Activation)
	}
	d.LayerNorm = false
	if !reflect.DeepEqual(d.Graph, d.BuildGraph()) { // the notes above do not tell all
		for x := range n.all {
			note("node %s %v %d %q %v %d %s", x.Op, x.Inputs, x.Width, x.Name, x.Table, x.Set, x.Activation)
		}
	}
	if n.Memory() > 0 || n.Squashed {
		note("memory %d, squashed %v", n.Memory(), n.Squashed)
	}
	for _, f := range n.Observation {
		for _, part := range append([]env.Field{f}, f.Element...) {
			if part.Clamp || part.Text {
				note("%q %q clamp %v, text %v", f.Name, part.Name, part.Clamp, part.Text)
			}
		}
	}
	for _, s := range n.Pictures {
		f := s.Of
		note("image %q %s %v %v %v clamp %v", f.Name, f.Kind, f.Shape, f.Low, f.High, f.Clamp)
		note("at %d, first %v, grey %v, %d by %d", s.Field, s.ChannelsFirst, s.Grey, s.Height, s.Width)
		note("deflicker %v, stack %d", s.Deflicker, s.Stack)
	}
	for x := range n.all {
		if w := x.Window; len(n.Pictures) > 0 || w.Size > 0 {
			note("node %s %v %d %d", x.Op, x.Inputs, x.Width, x.Image)
			note("window %d %d %d %d %d %d", w.Height, w.Width, w.Channels, w.Size, w.Stride, w.Padding)
		}
	}
	if n.Repeats() {
		note("repeat %d", n.Repeat())
	}
	return sum.Sum64()
}

// writeWeights keeps to version 1 where it can, for the games that have been shipped. Version 2 adds
// the noise and the need of a mask, which those would not follow.
func writeWeights(n *network, o Options) File {
	order, fingerprint := binary.LittleEndian, n.fingerprint()
	version, options := uint32(1), []float32{}
	if n.Masked || o.Noise > 0 {
		version, options = 2, []float32{o.Noise, 0}
		if n.Masked {
			options[1] = 1
		}
	}
	data := order.AppendUint32([]byte(weightsMagic), version)
	data = order.AppendUint32(data, uint32(len(n.values)))
	data = appendValues(order.AppendUint64(data, fingerprint), n.values)
	data = appendValues(data, options)
	return File{
		Data: order.AppendUint32(data, crc32.ChecksumIEEE(data)), Fingerprint: fmt.Sprintf("%016x", fingerprint),
		Usage: fmt.Sprintf("A C export whose fingerprint is %016x can load it.", fingerprint),
	}
}

func appendValues[T float32 | int64 | bool](data []byte, values []T) []byte {
	data, _ = binary.Append(data, binary.LittleEndian, values) // it fails only for other types
	return data
}
