package mlagents

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"math"
	"slices"
	"strings"
)

// A side channel's bytes are records end to end: the channel's id, an int32 length, and so many bytes.

var little = binary.LittleEndian

var (
	engineChannel     = channelID("e951342c-4f7e-11ea-b238-784f4387d1f7")
	parameterChannel  = channelID("534c891e-810f-11ea-a9d0-822485860400")
	statisticsChannel = channelID("a1d8f7b7-cec8-50f9-b78b-d3e165a78520")
)

// channelID has the order of .NET's Guid, whose first three groups are little-endian.
func channelID(text string) [16]byte {
	id, _ := hex.DecodeString(strings.ReplaceAll(text, "-", ""))
	slices.Reverse(id[:4])
	slices.Reverse(id[4:6])
	slices.Reverse(id[6:8])
	return [16]byte(id)
}

// appendRecord takes values that are each an int32, a float32, or a slice of bytes or float32s.
func appendRecord(out []byte, channel [16]byte, values ...any) []byte {
	var body []byte
	for _, v := range values {
		body, _ = binary.Append(body, little, v) // it fails only for other types
	}
	out = little.AppendUint32(append(out, channel[:]...), uint32(len(body)))
	return append(out, body...)
}

// Engine is the settings of Unity itself.
type Engine struct {
	Width, Height, QualityLevel       int
	TimeScale                         float64
	TargetFrameRate, CaptureFrameRate int
}

// Append adds the records that apply them.
func (e Engine) Append(out []byte) []byte {
	out = appendRecord(out, engineChannel, int32(0), int32(e.Width), int32(e.Height))
	out = appendRecord(out, engineChannel, int32(1), int32(e.QualityLevel))
	out = appendRecord(out, engineChannel, int32(2), float32(e.TimeScale))
	out = appendRecord(out, engineChannel, int32(3), int32(e.TargetFrameRate))
	return appendRecord(out, engineChannel, int32(4), int32(e.CaptureFrameRate))
}

// The kinds of parameter, and then the kinds of sampler.
const (
	constantKind, samplerKind                 int32 = 0, 1
	uniformKind, gaussianKind, multiRangeKind int32 = 0, 1, 2
)

func appendParameter(out []byte, name string, values ...any) []byte {
	return appendRecord(out, parameterChannel, append([]any{int32(len(name)), []byte(name)}, values...)...)
}

// AppendConstant adds the record that sets an environment parameter.
func AppendConstant(out []byte, name string, value float64) []byte {
	return appendParameter(out, name, constantKind, float32(value))
}

// AppendGaussian has the game draw a parameter each time that it reads it.
func AppendGaussian(out []byte, name string, seed int32, mean, deviation float64) []byte {
	return appendParameter(out, name, samplerKind, seed, gaussianKind, float32(mean), float32(deviation))
}

// AppendUniform is [AppendGaussian] for ranges. The ends are each range's low one and high one in turn.
func AppendUniform(out []byte, name string, seed int32, ends []float32) []byte {
	if len(ends) == 2 {
		return appendParameter(out, name, samplerKind, seed, uniformKind, ends)
	}
	return appendParameter(out, name, samplerKind, seed, multiRangeKind, int32(len(ends)), ends)
}

// Aggregation is how a game wants the values of a statistic combined.
type Aggregation int32

// These are Unity's StatAggregationMethod.
const (
	Average Aggregation = iota
	MostRecent
	Sum
	Histogram
)

// Statistic is one call of the game's StatsRecorder.
type Statistic struct {
	Name        []byte
	Value       float32
	Aggregation Aggregation
}

var errCutRecord = errors.New("a side channel's record is cut short")

// ReadStatistics passes on each one in a message's side channel. The records of other channels are passed over.
func ReadStatistics(raw []byte, take func(Statistic)) error {
	const idSize, valuesSize = 16, 8
	for len(raw) > 0 {
		if len(raw) < idSize {
			return errCutRecord
		}
		record, rest, ok := cutSized(raw[idSize:])
		if !ok {
			return errCutRecord
		}
		if [idSize]byte(raw) == statisticsChannel {
			name, values, ok := cutSized(record)
			if !ok || len(values) < valuesSize {
				return errCutRecord
			}
			take(Statistic{name, math.Float32frombits(little.Uint32(values)), Aggregation(little.Uint32(values[4:]))})
		}
		raw = rest
	}
	return nil
}

// cutSized reads an int32 length, and so many bytes.
func cutSized(raw []byte) (body, rest []byte, ok bool) {
	if len(raw) < 4 || uint64(little.Uint32(raw)) > uint64(len(raw)-4) {
		return nil, nil, false
	}
	end := 4 + int(little.Uint32(raw))
	return raw[4:end], raw[end:], true
}
