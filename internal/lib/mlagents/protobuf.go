package mlagents

import (
	"errors"
	"fmt"
	"math"

	"google.golang.org/protobuf/encoding/protowire"
)

// The tags of fields, by their wire type. A field of a known number and another type is passed over, as protobuf does.
func varintTag(number protowire.Number) uint64 {
	return protowire.EncodeTag(number, protowire.VarintType)
}
func floatTag(number protowire.Number) uint64 {
	return protowire.EncodeTag(number, protowire.Fixed32Type)
}
func bytesTag(number protowire.Number) uint64 {
	return protowire.EncodeTag(number, protowire.BytesType)
}

// scanner reads the fields of one protobuf message in turn, and allocates nothing.
type scanner struct {
	rest []byte
	err  error

	// These are of the latest field.
	tag   uint64
	value uint64
	bytes []byte
}

func (s *scanner) next() bool {
	if len(s.rest) == 0 || s.err != nil {
		return false
	}
	number, kind, size := protowire.ConsumeTag(s.rest)
	if size >= 0 {
		s.tag, s.rest = protowire.EncodeTag(number, kind), s.rest[size:]
		size = s.readValue(kind)
	}
	if size < 0 {
		s.fail(errNotProtobuf)
		return false
	}
	s.rest = s.rest[size:]
	return true
}

var errNotProtobuf = errors.New("it is cut short, or is not protobuf")

// readValue gives the value's size, or a negative number. Proto3 has no groups, so none is followed.
func (s *scanner) readValue(kind protowire.Type) (size int) {
	switch kind {
	case protowire.VarintType:
		s.value, size = protowire.ConsumeVarint(s.rest)
	case protowire.Fixed32Type:
		var bits uint32
		bits, size = protowire.ConsumeFixed32(s.rest)
		s.value = uint64(bits)
	case protowire.Fixed64Type:
		s.value, size = protowire.ConsumeFixed64(s.rest)
	case protowire.BytesType:
		s.bytes, size = protowire.ConsumeBytes(s.rest)
	default:
		size = -1
	}
	return size
}

// fail stops the scan, unless err is nil.
func (s *scanner) fail(err error) {
	if s.err == nil {
		s.err = err
	}
}

func (s *scanner) int() int       { return int(int32(s.value)) }
func (s *scanner) float() float32 { return math.Float32frombits(uint32(s.value)) }

// appendInts reads a packed list of int32s. The name is for the error if there are more than the limit.
func (s *scanner) appendInts(list []int, name string, limit int) []int {
	for packed := s.bytes; len(packed) > 0; {
		value, size := protowire.ConsumeVarint(packed)
		if size < 0 {
			s.fail(errNotProtobuf)
			break
		}
		if len(list) == limit {
			s.fail(tooMany(name, limit))
			break
		}
		list, packed = append(list, int(int32(value))), packed[size:]
	}
	return list
}

func tooMany(what string, limit int) error {
	return fmt.Errorf("it has more than %d %s, which is the limit", limit, what)
}

func appendInt(out []byte, number protowire.Number, value int) []byte {
	return protowire.AppendVarint(protowire.AppendVarint(out, varintTag(number)), uint64(value))
}

func appendBytes(out []byte, number protowire.Number, value []byte) []byte {
	return protowire.AppendBytes(protowire.AppendVarint(out, bytesTag(number)), value)
}
