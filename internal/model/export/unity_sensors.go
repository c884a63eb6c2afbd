package export

import (
	"fmt"
	"slices"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/lib/mlagents"
	"github.com/surefoot-rl/surefoot/internal/model/preprocess"
)

// feedFromUnity adds an input for each sensor, and gives the fields. It inverts mlagents.Group.
func (g *graph) feedFromUnity(n *network, o Options) (fields []fieldTensors, err error) {
	protocol, err := unityProtocol(n, o)
	if err != nil {
		return nil, err
	}
	for i, f := range n.World.Observation {
		shape := sensorShape(f)
		x := fmt.Sprint("obs_", i)
		g.input(Port{x, "float32", append([]int{batch}, shape...), describeSensor(f)})
		if len(shape) == 2 {
			if x, err = g.unscramble(n, f, x, protocol); err != nil {
				return nil, err
			}
		}
		switch {
		case f.HasElements():
			fields = append(fields, g.readBuffer(f, x))
		case f.Kind == env.KindImage:
			shades := g.clip(g.op("Mul", g.reshape(x, byteCount(f)), g.scalar(255)), 0, 255)
			fields = append(fields, fieldTensors{values: g.op("Floor", g.op("Add", shades, g.scalar(0.5)))})
			at := slices.IndexFunc(n.Pictures, func(s picture) bool { return s.Field == i })
			n.Pictures[at].Axes.ChannelsFirst = true
		case len(shape) > 1:
			fields = append(fields, fieldTensors{values: g.reshape(x, f.Size())})
		default:
			fields = append(fields, fieldTensors{values: x})
		}
	}
	return fields, nil
}

func sensorShape(f env.Field) []int {
	switch {
	case f.HasElements():
		return []int{f.Most(), f.ElementSize()}
	case f.Kind == env.KindImage:
		a := preprocess.AxesOf(f.Shape, f.ChannelsFirst)
		return []int{a.Channels, a.Height, a.Width}
	case len(f.Shape) == 0:
		return []int{1}
	}
	return f.Shape
}

func describeSensor(f env.Field) string {
	switch {
	case f.HasElements():
		return f.Name + ": a buffer, in which a row of zeros is absent"
	case f.Kind == env.KindImage:
		return f.Name + ": an image, from 0 to 1"
	}
	return f.Name + ": " + describeField(f)
}

// unityProtocol says which generation of the package will run the model, if that is known.
func unityProtocol(n *network, o Options) (string, error) {
	if o.Plugin == "" {
		return n.Protocol, nil
	}
	protocol := mlagents.ProtocolOf(o.Plugin)
	if protocol == mlagents.Protocol {
		return "", fmt.Errorf("--plugin %s is not a version of the ML-Agents package, such as 2.0.1 or 3.0.0", o.Plugin)
	}
	return protocol, nil
}

// unscramble gives a sensor of two axes with its values in the order in which they were written. Packages before 3.0
// write them end to end into a tensor that Barracuda stores with those axes swapped.
func (g *graph) unscramble(n *network, f env.Field, x, protocol string) (string, error) {
	const otherPackage = " If you change between the two, export it again with --plugin VERSION.\n"
	switch protocol {
	case mlagents.WithSentis:
		g.Usage = "It is laid out for ML-Agents 3.0 and later, and not for 2.x." + otherPackage
		return x, nil
	case mlagents.WithBarracuda:
		g.Usage = "It is laid out for ML-Agents 2.x, and not for 3.0 and later." + otherPackage
		return g.transpose(x, 0, 2, 1), nil
	}
	return "", finding.Refuse(
		fmt.Sprintf("group %s has the field %s, which ML-Agents 2.x and 3.0 lay out differently", n.Name, f.Name),
		"Give the version of the package that your project has, as in: --plugin 3.0.0")
}

// readBuffer gives a set, whose elements are the rows that are not all zeros.
func (g *graph) readBuffer(f env.Field, x string) (set fieldTensors) {
	rows := g.reshape(x, f.ElementSize())
	largest := g.opWith("ReduceMax", []string{g.op("Abs", rows)}, wholes("axes", 1), whole("keepdims", 1))
	set.present = g.greater(largest, g.scalar(0))
	at := 0
	for _, part := range f.Element {
		set.elements = append(set.elements, fieldTensors{values: g.slice(rows, at, part.Size())})
		at += part.Size()
	}
	return set
}
