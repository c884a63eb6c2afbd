package mlagents

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/surefoot-rl/surefoot/env"
)

const (
	maxSensors = 1 << 12
	maxAxes    = 8
	maxMapping = 1 << 12
)

// The properties of an axis.
const spatialAxis, variableAxis = 2, 4

// Decoder reads agents' observations, and reuses its memory.
type Decoder struct {
	// Protocol is from [ProtocolOf], or empty. It decides the order of a rank 3 sensor's axes, if the sensor does not.
	Protocol string

	latest observation
	images imageReader
}

// observation is one sensor's part of an agent's info.
type observation struct {
	name                       []byte
	shape, properties, mapping []int
	// data is PNG files if it is compressed, and otherwise little-endian float32s.
	data       []byte
	compressed bool
	// transposed means that it was sent as [H, W, C]. The shape has been put in the order [C, H, W].
	transposed bool
}

func (d *Decoder) read(raw []byte) (*observation, error) {
	o := &d.latest
	*o = observation{shape: o.shape[:0], properties: o.properties[:0], mapping: o.mapping[:0]}
	s := scanner{rest: raw}
	for s.next() {
		switch s.tag {
		case bytesTag(1):
			o.shape = s.appendInts(o.shape, "axes", maxAxes)
		case bytesTag(3):
			o.data, o.compressed = s.bytes, true
		case bytesTag(4):
			s.fail(o.readFloats(s.bytes))
		case bytesTag(5):
			o.mapping = s.appendInts(o.mapping, "channels", maxMapping)
		case bytesTag(6):
			o.properties = s.appendInts(o.properties, "axes", maxAxes)
		case bytesTag(8):
			o.name = s.bytes
		}
	}
	if o.transposed = len(o.shape) == 3 && !d.hasChannelsFirst(o.properties); o.transposed {
		o.shape[0], o.shape[1], o.shape[2] = o.shape[2], o.shape[0], o.shape[1]
	}
	return o, s.err
}

func (o *observation) readFloats(raw []byte) error {
	o.data, o.compressed = nil, false
	s := scanner{rest: raw}
	for s.next() {
		if s.tag == bytesTag(1) {
			o.data = s.bytes
		}
	}
	return s.err
}

func (d *Decoder) hasChannelsFirst(properties []int) bool {
	if len(properties) == 3 && (properties[0] == spatialAxis) != (properties[2] == spatialAxis) {
		return properties[2] == spatialAxis
	}
	return d.Protocol == WithSentis
}

// Describe gives the group of a behaviour, from one of its agents. An error says why it cannot be trained.
func (d *Decoder) Describe(brain Brain, a *AgentInfo) (env.Group, error) {
	var sensors []Sensor
	s := scanner{rest: a.raw}
	for s.next() {
		if s.tag != bytesTag(13) {
			continue
		}
		if len(sensors) == maxSensors {
			return env.Group{}, tooMany("sensors", maxSensors)
		}
		o, err := d.read(s.bytes)
		if err == nil && o.compressed && len(o.shape) != 3 {
			err = fmt.Errorf("its sensor %.60q is compressed, and its shape %v is not an image's", o.name, o.shape)
		}
		s.fail(err)
		sensors = append(sensors, Sensor{
			Name: string(o.name[:min(len(o.name), maxName)]), Shape: slices.Clone(o.shape), PNG: o.compressed,
			Buffer: len(o.properties) == 2 && o.properties[0] == variableAxis,
		})
	}
	name, _ := SplitKey(brain.Key)
	g := Group(name, sensors, brain.Actions)
	g.Protocol = cmp.Or(d.Protocol, g.Protocol)
	switch {
	case s.err != nil:
		return g, s.err
	case len(g.Observation) == 0:
		return g, errors.New("its agents have no sensor, and no vector observation")
	case len(g.Action) == 0:
		return g, errors.New("its agents have no actions")
	case brain.Actions.Continuous > maxActions:
		return g, tooMany("continuous actions", maxActions)
	case brain.Actions.options() > maxActions:
		return g, tooMany("options in its branches", maxActions)
	}
	return g, env.Spec{Groups: []env.Group{g}}.Validate()
}

// SensorError says how an agent's sensor differs from its field.
type SensorError struct {
	Field string
	error
}

// Fill writes an agent's observation, which must be all zeros, as its group's fields lay it out.
func (d *Decoder) Fill(obs []float32, fields []env.Field, a *AgentInfo) *SensorError {
	count := 0
	for s := (scanner{rest: a.raw}); s.next(); { // readAgent has been through it without an error
		if s.tag != bytesTag(13) {
			continue
		}
		if count++; count > len(fields) {
			continue
		}
		field := &fields[count-1]
		size := field.Size()
		o, err := d.read(s.bytes)
		if err == nil {
			err = d.fill(obs[:size], field, o)
		}
		if err != nil {
			return &SensorError{field.Name, fmt.Errorf("sensor %s does not fit: %w", field.Name, err)}
		}
		obs = obs[size:]
	}
	if count != len(fields) {
		return &SensorError{error: fmt.Errorf("it has %d sensors, and its behaviour has %d", count, len(fields))}
	}
	return nil
}

func (d *Decoder) fill(out []float32, field *env.Field, o *observation) error {
	var room [maxAxes]int
	shape := appendSensorShape(room[:0], field)
	switch {
	case !slices.Equal(o.shape, shape):
		return fmt.Errorf("its shape is %v, and its behaviour's is %v", o.shape, slices.Clone(shape))
	case o.compressed != (field.Kind == env.KindImage):
		return errors.New("its compression is not that of its behaviour's first agent")
	case o.compressed:
		return d.images.read(field.Pixels(out), o)
	}
	values := len(out)
	if field.Kind == env.KindSet {
		values-- // its count
	}
	switch {
	case len(o.data) != 4*values:
		return fmt.Errorf("it has %d values, and its shape %v needs %d", len(o.data)/4, o.shape, values)
	case field.Kind == env.KindSet:
		fillSet(out, o.shape[1], o.data)
	case o.transposed:
		fillPlanes(out, o.shape[0], o.data)
	default:
		copyFloats(out, o.data)
	}
	return nil
}

// appendSensorShape inverts [Sensor.field].
func appendSensorShape(shape []int, field *env.Field) []int {
	switch field.Kind {
	case env.KindImage:
		return append(shape, field.Shape[2], field.Shape[0], field.Shape[1])
	case env.KindSet:
		return append(shape, field.Most(), field.ElementSize())
	default:
		return append(shape, field.Shape...)
	}
}

func floatAt(data []byte, i int) float32 { return math.Float32frombits(little.Uint32(data[4*i:])) }

func copyFloats(out []float32, data []byte) {
	for i := range out {
		out[i] = floatAt(data, i)
	}
}

// fillSet leaves out the rows of only zeros, with which a buffer is padded.
func fillSet(out []float32, size int, data []byte) {
	count := 0
	for row := range slices.Chunk(data, 4*size) {
		element := out[1+count*size:][:size]
		copyFloats(element, row)
		if slices.ContainsFunc(element, func(v float32) bool { return v != 0 }) {
			count++
		}
	}
	out[0] = float32(count)
}

// fillPlanes turns [H, W, C] into [C, H, W].
func fillPlanes(out []float32, channels int, data []byte) {
	area := len(out) / channels
	for cell := range area {
		for c := range channels {
			out[c*area+cell] = floatAt(data, cell*channels+c)
		}
	}
}
