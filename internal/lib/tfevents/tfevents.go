// Package tfevents encodes the records of a TensorBoard event file.
package tfevents

import (
	"encoding/binary"
	"hash/crc32"
	"maps"
	"math"
	"math/bits"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
)

// The fields of TensorBoard's Event, Summary, Summary.Value and SessionLog.
const (
	eventWallTime, eventStep, eventFileVersion, eventSummary, eventSessionLog = 1, 2, 3, 5, 7

	summaryValue          = 1
	valueTag, valueSimple = 1, 2
	sessionStatus         = 1
	sessionStart          = 1
)

// Opening adds the records that begin a file. They tell a TensorBoard that is already running
// to forget what it has read of the run's earlier files.
func Opening(out []byte, wallTime float64) []byte {
	out = record(out, withBytes(event(wallTime, 0), eventFileVersion, []byte("brain.Event:2")))
	start := protowire.AppendVarint(protowire.AppendTag(nil, sessionStatus, protowire.VarintType), sessionStart)
	return record(out, withBytes(event(wallTime, 0), eventSessionLog, start))
}

// Scalars adds one record with a value for each tag.
func Scalars(out []byte, wallTime float64, step int64, values map[string]float64) []byte {
	var summary, value []byte
	for _, tag := range slices.Sorted(maps.Keys(values)) {
		value = withBytes(value[:0], valueTag, []byte(strings.ToValidUTF8(tag, "\uFFFD")))
		value = protowire.AppendTag(value, valueSimple, protowire.Fixed32Type)
		value = protowire.AppendFixed32(value, math.Float32bits(float32(values[tag])))
		summary = withBytes(summary, summaryValue, value)
	}
	return record(out, withBytes(event(wallTime, step), eventSummary, summary))
}

func event(wallTime float64, step int64) []byte {
	e := protowire.AppendTag(nil, eventWallTime, protowire.Fixed64Type)
	e = protowire.AppendFixed64(e, math.Float64bits(wallTime))
	return protowire.AppendVarint(protowire.AppendTag(e, eventStep, protowire.VarintType), uint64(step))
}

func withBytes(message []byte, field protowire.Number, content []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(message, field, protowire.BytesType), content)
}

func record(out, payload []byte) []byte {
	little := binary.LittleEndian
	out = little.AppendUint64(out, uint64(len(payload)))
	out = little.AppendUint32(out, checksum(out[len(out)-8:]))
	return little.AppendUint32(append(out, payload...), checksum(payload))
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func checksum(data []byte) uint32 {
	return bits.RotateLeft32(crc32.Checksum(data, castagnoli), -15) + 0xA282EAD8
}
