// Package cpu runs programs on the processor.
//
// A run's rows are cut into shards, whose number depends on the rows alone. Each shard goes
// through every row operation a few rows at a time, while they are in cache, and sums its own
// gradient. The shards' gradients are added in a fixed order, so threads never change a result.
package cpu

import (
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
	"github.com/surefoot-rl/surefoot/internal/lib/threadpool"
)

// Device is the processor. All such devices can use each other's buffers.
type Device struct {
	kernels *kernel.Set
	team    *threadpool.Pool
}

// New makes a device that shares its work among a team. With none, it works on the caller's thread.
func New(kernels *kernel.Set, threads *threadpool.Pool) *Device {
	if threads == nil {
		threads = threadpool.New(1, 0)
	}
	return &Device{kernels: kernels, team: threads}
}

// Buffer is a compute.Buffer whose contents the caller may also use directly.
type Buffer[T float32 | uint32] struct {
	Data []T
}

// Floats makes a buffer.
func (*Device) Floats(n int) compute.Floats { return &Buffer[float32]{kernel.Aligned(n)} }

// Uint32s makes a buffer.
func (*Device) Uint32s(n int) compute.Uint32s { return &Buffer[uint32]{make([]uint32, n)} }

// Len implements compute.Buffer.
func (b *Buffer[T]) Len() int { return len(b.Data) }

// Resize implements compute.Buffer.
func (b *Buffer[T]) Resize(n int) {
	if n > cap(b.Data) {
		b.Data = make([]T, n, n+n/8)
	}
	b.Data = b.Data[:n]
}

// Read implements compute.Buffer.
func (b *Buffer[T]) Read(offset int, into []T) { copy(into, b.Data[offset:offset+len(into)]) }

// Write implements compute.Buffer.
func (b *Buffer[T]) Write(offset int, values []T) { copy(b.Data[offset:offset+len(values)], values) }

func floats(b compute.Floats) *Buffer[float32] {
	own, _ := b.(*Buffer[float32])
	return own
}

func words(b compute.Uint32s) *Buffer[uint32] {
	own, _ := b.(*Buffer[uint32])
	return own
}
