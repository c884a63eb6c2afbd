// Package safetensors reads and writes the safetensors files in which policies and checkpoints
// are kept. Any safetensors reader opens them. Surefoot's own keys in the metadata give the
// file's kind, its format version and a checksum.
package safetensors

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"unsafe"
)

// File is named tensors, and named JSON documents.
type File struct {
	Kind    string
	Version int

	tensors   map[string]tensor
	documents map[string]string
	written   atomic.Bool
}

type tensor struct {
	dtype string
	shape []int
	data  []byte
}

// Element is a type that a tensor can hold.
type Element interface {
	float32 | float64 | uint8 | uint32 | int64
}

// New makes an empty file.
func New(kind string, version int) *File {
	return &File{Kind: kind, Version: version, tensors: map[string]tensor{}, documents: map[string]string{}}
}

// Put adds a tensor, without copying it. With no shape it has one axis.
func Put[T Element](f *File, name string, values []T, shape ...int) {
	if shape == nil {
		shape = []int{len(values)}
	}
	f.tensors[name] = tensor{dtype: dtype[T](), shape: shape, data: asBytes(values)}
}

// Get copies out a tensor. If a shape is given, the tensor must have it.
func Get[T Element](f *File, name string, shape ...int) ([]T, error) {
	t, ok := f.tensors[name]
	switch {
	case !ok:
		return nil, fmt.Errorf("tensor %q is missing", name)
	case t.dtype != dtype[T]():
		return nil, fmt.Errorf("tensor %q holds %s, not %s", name, t.dtype, dtype[T]())
	case shape != nil && !slices.Equal(shape, t.shape):
		return nil, fmt.Errorf("tensor %q has shape %v, not %v", name, t.shape, shape)
	}
	values := make([]T, len(t.data)/int(unsafe.Sizeof(T(0))))
	copy(asBytes(values), t.data)
	return values, nil
}

// Raw is a tensor's own bytes, not a copy. It is nil if there is no such tensor.
func (f *File) Raw(name string) []byte { return slices.Clip(f.tensors[name].data) }

// Drop removes the tensors whose names hold some text. The others get memory of their own,
// so that the bytes which the file was parsed from can be freed.
func (f *File) Drop(text string) {
	for name, t := range f.tensors {
		if strings.Contains(name, text) {
			delete(f.tensors, name)
		} else {
			f.tensors[name] = tensor{t.dtype, t.shape, slices.Clone(t.data)}
		}
	}
}

// Bytes is the size of all the tensors.
func (f *File) Bytes() (size int) {
	for _, t := range f.tensors {
		size += len(t.data)
	}
	return size
}

// Written reports whether Write has ended, after which the tensors' memory is free to change.
func (f *File) Written() bool { return f.written.Load() }

// Has reports whether the file holds a tensor or a document.
func (f *File) Has(name string) bool {
	_, isTensor := f.tensors[name]
	_, isDocument := f.documents[name]
	return isTensor || isDocument
}

// Encode adds a document.
func (f *File) Encode(name string, value any) error {
	text, err := json.Marshal(value)
	if err != nil {
		return fmt.Errorf("saving %s: %w", name, err)
	}
	f.documents[name] = string(text)
	return nil
}

// Decode reads a document.
func (f *File) Decode(name string, into any) error {
	text, ok := f.documents[name]
	if !ok {
		return fmt.Errorf("the metadata has no %q", name)
	}
	if err := json.Unmarshal([]byte(text), into); err != nil {
		return fmt.Errorf("reading %q in the metadata: %w", name, err)
	}
	return nil
}

func dtype[T Element]() string {
	switch any(T(0)).(type) {
	case float32:
		return "F32"
	case float64:
		return "F64"
	case uint8:
		return "U8"
	case uint32:
		return "U32"
	default:
		return "I64"
	}
}

// asBytes relies on the processor being little-endian, as amd64 and arm64 are.
func asBytes[T Element](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(T(0))))
}
