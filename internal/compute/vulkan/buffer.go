package vulkan

import (
	"fmt"
	"runtime"
	"unsafe"

	"github.com/dustin/go-humanize"

	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/vulkan/vk"
)

// storage is memory on the GPU. It keeps its identity as it grows.
type storage struct{ vk.Buffer }

// reserve makes room for so many 32-bit words. If that takes new memory, the contents are lost.
func (d *Device) reserve(s *storage, words int) {
	if words <= s.Len || d.err != nil {
		return
	}
	if words > d.maxBufferWords {
		d.ok(fmt.Errorf("%w: one buffer needs %s, and the driver allows %s",
			ErrMemory, bytes(words), bytes(d.maxBufferWords)))
		return
	}
	d.unreachable.Lock()
	unused := d.unreachable.list
	d.unreachable.list = nil
	d.unreachable.Unlock()
	if s.Len > 0 {
		unused = append(unused, s)
		words = min(words+words/4, d.maxBufferWords)
	}
	if len(unused) > 0 && d.drain() {
		d.forgetRecordings() // they refer to the memory
		for _, s := range unused {
			d.release(s)
		}
	}
	if d.err != nil {
		return
	}
	var err error
	if s.Buffer, err = d.gpu.NewBuffer(words, vk.OnDevice); err != nil {
		d.ok(fmt.Errorf("%w for %s more", err, bytes(words)))
		return
	}
	d.allocated[s] = true
}

func (d *Device) release(s *storage) {
	d.gpu.Free(s.Buffer)
	s.Buffer = vk.Buffer{}
	delete(d.allocated, s)
}

func bytes(words int) string { return humanize.Bytes(4 * uint64(words)) }

// buffer is a compute.Buffer. Its storage is freed some time after it is unreachable.
type buffer[T float32 | uint32] struct {
	device  *Device
	storage *storage
	length  int
}

// Floats implements compute.Device.
func (d *Device) Floats(n int) compute.Floats { return newBuffer[float32](d, n) }

// Uint32s implements compute.Device.
func (d *Device) Uint32s(n int) compute.Uint32s { return newBuffer[uint32](d, n) }

func newBuffer[T float32 | uint32](d *Device, n int) *buffer[T] {
	b := &buffer[T]{d, &storage{}, n}
	d.reserve(b.storage, max(n, vk.Alignment))
	if f := d.touch(b.storage); f != nil {
		f.transfers.Fill(b.storage.Range(0, b.storage.Len), 0)
	}
	runtime.AddCleanup(b, func(s *storage) {
		d.unreachable.Lock()
		defer d.unreachable.Unlock()
		d.unreachable.list = append(d.unreachable.list, s)
	}, b.storage)
	return b
}

func (b *buffer[T]) Len() int { return b.length }

func (b *buffer[T]) Resize(n int) {
	b.length = n
	b.device.reserve(b.storage, n)
}

func (b *buffer[T]) Read(offset int, into []T) {
	b.device.fetch(b.storage, offset, b.bits(offset, into))
}

func (b *buffer[T]) Write(offset int, values []T) {
	b.device.send(b.storage, offset, b.bits(offset, values))
}

// WriteReusing implements compute.Reuser.
func (b *buffer[T]) WriteReusing(offset int, values []T, held compute.Buffer[T], copies []compute.Copy) {
	words, next := b.bits(offset, values), offset
	for _, c := range copies {
		if c.From < 0 || c.From+c.Len > held.Len() {
			panic(fmt.Sprintf("vulkan: %d values from %d, in a buffer of %d", c.Len, c.From, held.Len()))
		}
		b.device.send(b.storage, next, words[next-offset:c.To-offset])
		next = c.To + c.Len
	}
	b.device.send(b.storage, next, words[next-offset:])
	if len(copies) > 0 {
		b.device.copy(b.storage, storageOf(held), copies)
	}
}

// bits views values as 32-bit words. It checks their bounds, which the GPU would not.
func (b *buffer[T]) bits(offset int, values []T) []uint32 {
	if offset < 0 || offset+len(values) > b.length {
		panic(fmt.Sprintf("vulkan: %d values at %d, in a buffer of %d", len(values), offset, b.length))
	}
	return unsafe.Slice((*uint32)(unsafe.Pointer(unsafe.SliceData(values))), len(values))
}

// storageOf gives the memory of one of this package's buffers, or nil for nil.
func storageOf(b any) *storage {
	switch b := b.(type) {
	case *buffer[float32]:
		return b.storage
	case *buffer[uint32]:
		return b.storage
	case nil:
		return nil
	}
	panic(fmt.Sprintf("vulkan: a %T is another device's", b))
}
