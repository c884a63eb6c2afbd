package failover

import (
	"reflect"
	"slices"

	"github.com/surefoot-rl/surefoot/internal/compute"
)

// mirrored is a buffer of either type, with a copy on the GPU and a backup on the CPU.
type mirrored interface {
	onGPU() any
	onCPU() any
	// fetch reads the GPU's contents, and commit copies them to the backup once they are known to be valid.
	fetch()
	commit()
}

type buffer[T float32 | uint32] struct {
	device          *Device
	primary, backup compute.Buffer[T]
	length          int
	written         *[]T // where the journal keeps written values of this type
	fetched         []T
}

// Floats implements compute.Device.
func (d *Device) Floats(n int) compute.Floats {
	return newBuffer(d, n, compute.Device.Floats, &d.floats)
}

// Uint32s implements compute.Device.
func (d *Device) Uint32s(n int) compute.Uint32s {
	return newBuffer(d, n, compute.Device.Uint32s, &d.uint32s)
}

func newBuffer[T float32 | uint32](
	d *Device, n int, create func(compute.Device, int) compute.Buffer[T], written *[]T,
) *buffer[T] {
	d.mu.Lock()
	defer d.mu.Unlock()
	b := &buffer[T]{device: d, backup: create(d.cpu, n), length: n, written: written}
	if d.gpu != nil {
		b.primary = create(d.gpu, n)
		d.checkGPU()
	}
	return b
}

func (b *buffer[T]) onGPU() any { return b.primary }
func (b *buffer[T]) onCPU() any { return b.backup }

func (b *buffer[T]) fetch() {
	b.fetched = slices.Grow(b.fetched[:0], b.length)[:b.length]
	b.primary.Read(0, b.fetched)
}

func (b *buffer[T]) commit() { b.backup.Write(0, b.fetched) }

func (b *buffer[T]) Len() int { return b.length }

func (b *buffer[T]) Resize(n int) {
	d := b.device
	d.mu.Lock()
	defer d.mu.Unlock()
	if n == b.length {
		return
	}
	b.length = n
	if len(d.journal) == 0 {
		b.backup.Resize(n)
	} else {
		d.journal = append(d.journal, entry{edit: func() { b.backup.Resize(n) }})
	}
	if d.gpu != nil {
		b.primary.Resize(n)
		d.checkGPU()
	}
}

func (b *buffer[T]) Write(offset int, values []T) { b.WriteReusing(offset, values, nil, nil) }

// WriteReusing implements compute.Reuser. held is one of the GPU's own buffers, which has no backup.
func (b *buffer[T]) WriteReusing(offset int, values []T, held compute.Buffer[T], copies []compute.Copy) {
	d := b.device
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.journal) > 0 && len(d.floats)+len(d.uint32s)+len(values) > journalWords {
		d.syncBackups()
	}
	if len(d.journal) == 0 {
		b.backup.Write(offset, values)
	} else {
		at, end := len(*b.written), len(*b.written)+len(values)
		*b.written = append(*b.written, values...)
		d.journal = append(d.journal, entry{edit: func() { b.backup.Write(offset, (*b.written)[at:end]) }})
	}
	if d.gpu != nil {
		compute.WriteReusing(b.primary, offset, values, held, copies)
		d.checkGPU()
	}
}

func (b *buffer[T]) Read(offset int, into []T) {
	d := b.device
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.journal) > 0 { // or else the backup is up to date
		b.primary.Read(offset, into)
		if d.checkGPU() {
			return
		}
	}
	b.backup.Read(offset, into)
}

// rebind copies a program, with another buffer in place of each of its own.
func rebind(p *compute.Program, other func(mirrored) any) *compute.Program {
	copied := *p
	copied.Rows, copied.Updates = slices.Clone(p.Rows), slices.Clone(p.Updates)
	var visit func(v reflect.Value)
	visit = func(v reflect.Value) {
		switch v.Kind() {
		case reflect.Struct:
			for _, field := range v.Fields() {
				visit(field)
			}
		case reflect.Slice:
			for i := 0; i < v.Len() && v.Type().Elem().Kind() == reflect.Interface; i++ {
				visit(v.Index(i))
			}
		case reflect.Interface:
			if b, ok := v.Interface().(mirrored); ok {
				v.Set(reflect.ValueOf(other(b)))
			} else if !v.IsNil() { // an operation
				op := reflect.New(v.Elem().Type()).Elem()
				op.Set(v.Elem())
				visit(op)
				v.Set(op)
			}
		}
	}
	visit(reflect.ValueOf(&copied).Elem())
	return &copied
}
