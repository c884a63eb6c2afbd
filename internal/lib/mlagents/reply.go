package mlagents

import (
	"encoding/binary"
	"math"

	"google.golang.org/protobuf/encoding/protowire"
)

// CommunicationVersion is that of the protocol that the trainer speaks. A game's must have the same major number.
const CommunicationVersion = "1.5.0"

// trainerVersion is that of the Python package whose place the trainer takes. A game only logs it.
const trainerVersion = "1.1.0"

// capabilities are the fields that the trainer sets: all but 5, which is Unity's telemetry.
var capabilities = []protowire.Number{1, 2, 3, 4, 6, 7}

// Reply writes the trainer's messages, and reuses its memory. Each is valid until the next.
type Reply struct {
	// Each holds one level of the message, from the innermost out.
	values, action, actions, entry, step, input, out []byte
}

// Hello answers a game's first message.
func (r *Reply) Hello(seed int32, areas int) []byte {
	var able []byte
	for _, number := range capabilities {
		able = appendInt(able, number, 1)
	}
	hello := appendInt(nil, 1, int(seed))
	hello = appendBytes(hello, 2, []byte(CommunicationVersion))
	hello = appendBytes(hello, 3, []byte(trainerVersion))
	hello = appendBytes(hello, 4, able)
	hello = appendInt(hello, 5, areas)
	return r.wrap(2, hello)
}

// Reset begins every agent again, once the game has read the side channels' bytes.
func (r *Reply) Reset(sideChannel []byte) []byte {
	const reset = 1
	return r.wrap(1, appendBytes(appendInt(nil, 4, reset), 5, sideChannel))
}

// AddAction adds one to the batch under way. Its values are the continuous actions, and then each branch's choice.
func (r *Reply) AddAction(spec ActionSpec, action []float32) {
	r.action, r.values = r.action[:0], r.values[:0]
	for _, v := range action[:spec.Continuous] {
		r.values = binary.LittleEndian.AppendUint32(r.values, math.Float32bits(v))
	}
	r.action = appendBytes(r.action, 6, r.values)
	r.values = r.values[:0]
	for _, choice := range action[spec.Continuous:] {
		r.values = protowire.AppendVarint(r.values, uint64(choice))
	}
	r.action = appendBytes(r.action, 7, r.values)
	r.actions = appendBytes(r.actions, 1, r.action)
}

// EndBatch gives the actions that have been added to a behaviour's key.
func (r *Reply) EndBatch(key []byte) {
	r.entry = appendBytes(appendBytes(r.entry[:0], 1, key), 2, r.actions)
	r.step = appendBytes(r.step, 1, r.entry)
	r.actions = r.actions[:0]
}

// Step sends the batches that have been ended.
func (r *Reply) Step() []byte {
	out := r.wrap(1, r.step)
	r.step = r.step[:0]
	return out
}

// wrap makes a UnityMessageProto whose input has one field.
func (r *Reply) wrap(number protowire.Number, body []byte) []byte {
	r.input = appendBytes(r.input[:0], number, body)
	r.out = appendBytes(append(r.out[:0], headerOK...), 3, r.input)
	return r.out
}

func header(status int) []byte { return appendBytes(nil, 1, appendInt(nil, 1, status)) }

var headerOK = header(StatusOK)

// Goodbye makes a build quit, and the editor leave Play.
func Goodbye() []byte { return header(StatusClose) }
