// Package cpu runs programs on the processor.
//
// Rows go through all of a program's operations a block at a time, while they are in the cache. How the work is
// shared among threads never changes a result: schedule.go says why.
package cpu

import (
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
	"github.com/surefoot-rl/surefoot/internal/lib/threadpool"
)

// Device is the processor. All such devices can use each other's buffers.
type Device struct {
	kernels *kernel.Set
	pool    *threadpool.Pool
	arena   *arena
	// bfloat16, if set, does the products of wide layers.
	bfloat16 *kernel.BFloat16
}

// New makes a device that shares its work among a pool's threads. With no pool, it works on the caller's thread.
func New(kernels *kernel.Set, pool *threadpool.Pool) *Device {
	if pool == nil {
		return &Device{kernels: kernels, pool: threadpool.New(1, 0)}
	}
	return &Device{kernels: kernels, pool: pool, arena: &arena{}}
}

// WithBFloat16 gives a device whose wide layers round both factors of each product to bfloat16.
// The weights, the sums and the optimiser stay in float32. With nil kernels, everything does.
func (d *Device) WithBFloat16(kernels *kernel.BFloat16) *Device {
	return &Device{kernels: d.kernels, pool: d.pool, arena: d.arena, bfloat16: kernels}
}

// Pool is the threads that the device works on, which are free between its runs.
func (d *Device) Pool() *threadpool.Pool { return d.pool }

// Buffer is a compute.Buffer whose contents the caller may also use directly.
type Buffer[T float32 | uint32] struct {
	Data []T
}

// Floats makes a buffer.
func (d *Device) Floats(n int) compute.Floats { return &Buffer[float32]{d.arena.floats(n)} }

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

func uint32s(b compute.Uint32s) *Buffer[uint32] {
	own, _ := b.(*Buffer[uint32])
	return own
}
