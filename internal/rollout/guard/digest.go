package guard

import (
	"hash/crc32"
	"math"
	"unsafe"

	"github.com/surefoot-rl/surefoot/env"
)

const (
	prime = 0x9e3779b97f4a7c15
	// An observation with fewer values is not worth searching for images.
	longObservation = 256
)

// castagnoli is the checksum that processors have an instruction for.
var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Digest is a hash of what a world returned from one call. Names are left out, since ids often count on
// from one episode to the next. Reports store it, so it must never change.
func Digest(groups []env.Group, agents []*env.Agent) uint32 {
	h := uint64(1)
	for _, a := range agents {
		reward := math.Float64bits(a.Reward)
		h = (h ^ reward ^ reward>>32 ^ uint64(a.Ending)) * prime
		if a.Asked && len(a.Obs) < longObservation {
			h = mix(h, a.Obs)
		} else if a.Asked {
			h = mixFields(h, groups[a.Group].Observation, a.Obs)
		}
		h ^= h >> 32
	}
	return uint32(h)
}

func mix(h uint64, values []float32) uint64 {
	for _, v := range values {
		h = (h ^ uint64(math.Float32bits(v))) * prime
	}
	return h
}

func mixFields(h uint64, fields []env.Field, obs []float32) uint64 {
	for i := range fields {
		f := &fields[i]
		values := obs[:f.Size()]
		obs = obs[len(values):]
		if f.Kind == env.KindImage {
			h = (h ^ uint64(checksum(values))) * prime
		} else {
			h = mix(h, values)
		}
	}
	return h
}

func checksum(values []float32) uint32 { return crc32.Checksum(Bits(values), castagnoli) }

// Bits is the memory of some values. Those that hold an image are not numbers, so only this can be compared.
func Bits(values []float32) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), 4*len(values))
}
