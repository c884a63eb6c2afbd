package unitygame

import (
	"bytes"
	"iter"
	"math"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// Reply is what a trainer answers. It is trusted.
type Reply struct {
	Quit, Reset bool
	Seed        int
	// Actions has those of each behaviour's key: the continuous values, and then the choices.
	Actions map[string][][]float32
	// Parameters has the constants that it sets.
	Parameters map[string]float32
}

// fields yields the bytes of each field that has a number. Those of a varint are its encoding.
func fields(message []byte, number protowire.Number) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for rest := message; len(rest) > 0; {
			found, kind, tagSize := protowire.ConsumeTag(rest)
			value := rest[tagSize:][:protowire.ConsumeFieldValue(found, kind, rest[tagSize:])]
			rest = rest[tagSize+len(value):]
			if kind == protowire.BytesType {
				value, _ = protowire.ConsumeBytes(value)
			}
			if found == number && !yield(value) {
				return
			}
		}
	}
}

// at follows a path of fields. One that is missing is empty.
func at(message []byte, path ...protowire.Number) []byte {
	for _, number := range path {
		var inner []byte
		for value := range fields(message, number) {
			inner = value
		}
		message = inner
	}
	return message
}

func intAt(message []byte, path ...protowire.Number) int {
	value, _ := protowire.ConsumeVarint(at(message, path...))
	return int(value)
}

var parameterChannel = []byte("\x1e\x89\x4c\x53\x0f\x81\xea\x11\xa9\xd0\x82\x24\x85\x86\x04\x00")

// ReadReply reads a trainer's message.
func ReadReply(message []byte) Reply {
	input := at(message, 3, 1)
	r := Reply{
		Quit: intAt(message, 1, 1) != 200 || intAt(input, 4) == 2, Reset: intAt(input, 4) == 1,
		Seed: intAt(message, 3, 2, 1), Actions: map[string][][]float32{}, Parameters: map[string]float32{},
	}
	for entry := range fields(input, 1) {
		key := string(at(entry, 1))
		for action := range fields(at(entry, 2), 1) {
			r.Actions[key] = append(r.Actions[key], readAction(action))
		}
	}
	for side := at(input, 5); len(side) > 0; {
		record := side[20:][:little.Uint32(side[16:])]
		if bytes.HasPrefix(side, parameterChannel) {
			name := record[4:][:little.Uint32(record)]
			if values := record[4+len(name):]; little.Uint32(values) == 0 {
				r.Parameters[string(name)] = math.Float32frombits(little.Uint32(values[4:]))
			}
		}
		side = side[20+len(record):]
	}
	return r
}

func readAction(message []byte) (action []float32) {
	for value := range slices.Chunk(at(message, 6), 4) {
		action = append(action, math.Float32frombits(little.Uint32(value)))
	}
	for choices := at(message, 7); len(choices) > 0; {
		choice, size := protowire.ConsumeVarint(choices)
		action, choices = append(action, float32(choice)), choices[size:]
	}
	return action
}
