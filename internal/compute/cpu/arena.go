package cpu

import (
	"sync"
	"unsafe"

	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
)

// arena keeps a learner's arrays side by side, in huge pages where the system has them. Each begins at another
// place within a page. Arrays that are read together would otherwise compete for the same few places in the cache.
type arena struct {
	mu   sync.Mutex
	free []float32
}

const (
	hugePage   = 2 << 20 / 4 // in floats
	slabFloats = 4 * hugePage
	arenaGap   = 5 * kernel.Block
)

// floats gives n zeros that begin on a cache line. A nil arena, such as an actor's, gives memory of their own.
func (a *arena) floats(n int) []float32 {
	if a == nil || n == 0 {
		return kernel.Aligned(n)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	size := kernel.Pad(n) + arenaGap
	if size > slabFloats/2 {
		return newSlab(n)[:n:n]
	}
	if size > len(a.free) {
		a.free = newSlab(slabFloats)
	}
	taken := a.free[:n:n]
	a.free = a.free[size:]
	return taken
}

// newSlab begins on a huge page. What is never touched of it takes no memory.
func newSlab(n int) []float32 {
	all := make([]float32, n+hugePage)
	skip := -int(uintptr(unsafe.Pointer(&all[0]))/4) & (hugePage - 1)
	slab := all[skip : skip+n]
	adviseHugePages(slab)
	return slab
}
