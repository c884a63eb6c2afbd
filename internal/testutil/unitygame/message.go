package unitygame

import (
	"encoding/binary"
	"math"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// Behaviour is a key, such as Ball?team=0, and its actions.
type Behaviour struct {
	Key        string
	Continuous int
	Branches   []int
}

// Sensor is one observation. It has either values or PNG files.
type Sensor struct {
	Name                       string
	Shape, Properties, Mapping []int
	Values                     []float32
	PNG                        []byte
}

// Vector is the sensor that CollectObservations fills.
func Vector(values ...float32) []Sensor {
	return []Sensor{{Name: "VectorSensor", Shape: []int{len(values)}, Values: values}}
}

// Agent is a request for a decision, or the end of a life.
type Agent struct {
	*Behaviour
	ID, Group           int
	Reward, GroupReward float32
	Done, Interrupted   bool
	Forbidden           []bool
	Sensors             []Sensor
}

// Statistic is one call of the StatsRecorder. Its kind is 0 for a mean, 1 for the latest, and 2 for a sum.
type Statistic struct {
	Name  string
	Value float32
	Kind  int32
}

var little = binary.LittleEndian

func field(out []byte, number protowire.Number, body []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(out, number, protowire.BytesType), body)
}

func integer(out []byte, number protowire.Number, value int) []byte {
	return protowire.AppendVarint(protowire.AppendTag(out, number, protowire.VarintType), uint64(value))
}

func float(out []byte, number protowire.Number, value float32) []byte {
	return protowire.AppendFixed32(protowire.AppendTag(out, number, protowire.Fixed32Type), math.Float32bits(value))
}

func integers(out []byte, number protowire.Number, values []int) []byte {
	var packed []byte
	for _, v := range values {
		packed = protowire.AppendVarint(packed, uint64(v))
	}
	return field(out, number, packed)
}

func floats(out []byte, number protowire.Number, values []float32) []byte {
	out = protowire.AppendVarint(protowire.AppendTag(out, number, protowire.BytesType), uint64(4*len(values)))
	for _, v := range values {
		out = little.AppendUint32(out, math.Float32bits(v))
	}
	return out
}

func (b *Behaviour) encode() []byte {
	return field(field(nil, 7, []byte(b.Key)), 9, integers(integer(nil, 1, b.Continuous), 3, b.Branches))
}

func (s Sensor) encode() []byte {
	out := integers(make([]byte, 0, 64+4*len(s.Values)), 1, s.Shape)
	if s.PNG != nil {
		out = integers(field(integer(out, 2, 1), 3, s.PNG), 5, s.Mapping)
	} else {
		out = field(out, 4, floats(nil, 1, s.Values))
	}
	return field(integers(out, 6, s.Properties), 8, []byte(s.Name))
}

func (a *Agent) encode() []byte {
	out := float(make([]byte, 0, 128), 7, a.Reward)
	out = integer(out, 8, int(protowire.EncodeBool(a.Done)))
	out = integer(out, 9, int(protowire.EncodeBool(a.Interrupted)))
	out = integer(out, 10, a.ID)
	mask, _ := binary.Append(nil, little, a.Forbidden)
	out = field(out, 11, mask)
	for _, s := range a.Sensors {
		out = field(out, 13, s.encode())
	}
	return float(integer(out, 14, a.Group), 15, a.GroupReward)
}

// Header is a message with nothing but a status.
func Header(status int) []byte { return field(nil, 1, integer(nil, 1, status)) }

// Hello is a game's first message.
func Hello(communicationVersion, packageVersion string) []byte {
	hello := field(field(nil, 2, []byte(communicationVersion)), 7, []byte(packageVersion))
	return field(Header(200), 2, field(nil, 2, field(hello, 8, integer(nil, 1, 1))))
}

var statisticsChannel = []byte("\xb7\xf7\xd8\xa1\xc8\xce\xf9\x50\xb7\x8b\xd3\xe1\x65\xa7\x85\x20")

// Encoder writes the messages that carry agents. It describes each behaviour with its first.
type Encoder struct{ described []*Behaviour }

// Step writes one.
func (e *Encoder) Step(agents []Agent, statistics ...Statistic) []byte {
	var brains, step, side []byte
	for _, a := range agents {
		if !slices.Contains(e.described, a.Behaviour) {
			e.described = append(e.described, a.Behaviour)
			brains = field(brains, 5, a.Behaviour.encode())
		}
	}
	for _, b := range e.described {
		var list []byte
		for i := range agents {
			if agents[i].Behaviour == b {
				list = field(list, 1, agents[i].encode())
			}
		}
		step = field(step, 2, field(field(nil, 1, []byte(b.Key)), 2, list))
	}
	for _, s := range statistics {
		side = little.AppendUint32(append(side, statisticsChannel...), uint32(12+len(s.Name)))
		side = append(little.AppendUint32(side, uint32(len(s.Name))), s.Name...)
		side = little.AppendUint32(little.AppendUint32(side, math.Float32bits(s.Value)), uint32(s.Kind))
	}
	output := field(nil, 1, field(step, 3, side))
	if brains != nil {
		output = field(output, 2, brains)
	}
	return field(Header(200), 2, output)
}

// Demo writes a .demo file. Each action is the one that led to its agent's record.
func Demo(records []Agent, actions [][]float32) []byte {
	b := records[0].Behaviour
	out := protowire.AppendBytes(nil, integer(integer(nil, 1, 1), 3, len(records)))
	out = protowire.AppendBytes(append(out, make([]byte, 33-len(out))...), b.encode())
	for i, a := range records {
		var choices []int
		for _, choice := range actions[i][b.Continuous:] {
			choices = append(choices, int(choice))
		}
		action := integers(floats(nil, 6, actions[i][:b.Continuous]), 7, choices)
		out = protowire.AppendBytes(out, field(field(nil, 1, a.encode()), 2, action))
	}
	return out
}
