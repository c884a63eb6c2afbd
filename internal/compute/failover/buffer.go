package failover

import (
	"reflect"
	"slices"

	"github.com/surefoot-rl/surefoot/internal/compute"
)

// twin is a buffer of either type.
type twin interface {
	onCard() any
	onProcessor() any
	// fetch reads the card's contents, and keep makes them the spare's once they are known to be sound.
	fetch()
	keep()
}

type buffer[T float32 | uint32] struct {
	device      *Device
	main, spare compute.Buffer[T]
	length      int
	written     *[]T // the journal's
	fetched     []T
}

// Floats implements compute.Device.
func (d *Device) Floats(n int) compute.Floats {
	return newBuffer(d, n, compute.Device.Floats, &d.floats)
}

// Uint32s implements compute.Device.
func (d *Device) Uint32s(n int) compute.Uint32s {
	return newBuffer(d, n, compute.Device.Uint32s, &d.words)
}

func newBuffer[T float32 | uint32](d *Device, n int, create func(compute.Device, int) compute.Buffer[T], written *[]T) *buffer[T] {
	d.mu.Lock()
	defer d.mu.Unlock()
	b := &buffer[T]{device: d, spare: create(d.processor, n), length: n, written: written}
	if d.card != nil {
		b.main = create(d.card, n)
		d.sound()
	}
	return b
}

func (b *buffer[T]) onCard() any      { return b.main }
func (b *buffer[T]) onProcessor() any { return b.spare }

func (b *buffer[T]) fetch() {
	b.fetched = slices.Grow(b.fetched[:0], b.length)[:b.length]
	b.main.Read(0, b.fetched)
}

func (b *buffer[T]) keep() { b.spare.Write(0, b.fetched) }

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
		b.spare.Resize(n)
	} else {
		d.journal = append(d.journal, entry{edit: func() { b.spare.Resize(n) }})
	}
	if d.card != nil {
		b.main.Resize(n)
		d.sound()
	}
}

func (b *buffer[T]) Write(offset int, values []T) {
	d := b.device
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.journal) > 0 && len(d.floats)+len(d.words)+len(values) > journalWords {
		d.catchUp()
	}
	if len(d.journal) == 0 {
		b.spare.Write(offset, values)
	} else {
		at, end := len(*b.written), len(*b.written)+len(values)
		*b.written = append(*b.written, values...)
		d.journal = append(d.journal, entry{edit: func() { b.spare.Write(offset, (*b.written)[at:end]) }})
	}
	if d.card != nil {
		b.main.Write(offset, values)
		d.sound()
	}
}

func (b *buffer[T]) Read(offset int, into []T) {
	d := b.device
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.journal) > 0 { // or else the spare is up to date
		b.main.Read(offset, into)
		if d.sound() {
			return
		}
	}
	b.spare.Read(offset, into)
}

// rebind copies a program, with another buffer in place of each of its own.
func rebind(p *compute.Program, other func(twin) any) *compute.Program {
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
			if b, ok := v.Interface().(twin); ok {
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
