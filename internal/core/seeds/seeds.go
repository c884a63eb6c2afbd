// Package seeds derives every random stream of a run from the run's one seed, so that none
// depends on which thread or process uses it, or on when.
package seeds

import (
	"hash/fnv"
	"math/rand/v2"
)

// Seed is the root of a tree of streams.
type Seed uint64

// Named is the child with a name.
func (s Seed) Named(name string) Seed {
	h := fnv.New64a()
	_, _ = h.Write([]byte(name))
	return s.Numbered(h.Sum64())
}

// Numbered is the child with a number.
func (s Seed) Numbered(n uint64) Seed { return Seed(mix(mix(uint64(s)) + n)) }

// Start sets a generator to the beginning of the seed's stream.
func (s Seed) Start(source *rand.PCG) { source.Seed(mix(uint64(s)), mix(^uint64(s))) }

// Rand is the seed's stream.
func (s Seed) Rand() *rand.Rand {
	source := new(rand.PCG)
	s.Start(source)
	return rand.New(source)
}

// mix is one step of SplitMix64.
func mix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
