package safetensors

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"slices"
	"strconv"
)

const (
	metadataKey = "__metadata__"
	kindKey     = "surefoot.kind"
	versionKey  = "surefoot.version"
	// The checksum is the CRC-32 of the whole file as it is with blankChecksum in its place.
	checksumKey   = "surefoot.crc32"
	blankChecksum = "00000000"
)

// ErrDamaged marks a file that is cut short or altered.
var ErrDamaged = errors.New("the file is damaged")

var elementSizes = map[string]int{"F64": 8, "I64": 8, "F32": 4, "U32": 4, "U8": 1}

type entry struct {
	Dtype   string `json:"dtype"`
	Shape   []int  `json:"shape"`
	Offsets [2]int `json:"data_offsets"`
}

// Write writes the file. Equal contents give equal bytes.
func (f *File) Write(w io.Writer) error {
	defer f.written.Store(true)
	metadata := maps.Clone(f.documents)
	metadata[kindKey] = f.Kind
	metadata[versionKey] = strconv.Itoa(f.Version)
	metadata[checksumKey] = blankChecksum
	header := map[string]any{metadataKey: metadata}
	// Wider elements come first, so that every tensor is aligned.
	names := slices.SortedFunc(maps.Keys(f.tensors), func(a, b string) int {
		return cmp.Or(elementSizes[f.tensors[b].dtype]-elementSizes[f.tensors[a].dtype], cmp.Compare(a, b))
	})
	parts, offset := [][]byte{nil}, 0
	for _, name := range names {
		t := f.tensors[name]
		header[name] = entry{Dtype: t.dtype, Shape: t.shape, Offsets: [2]int{offset, offset + len(t.data)}}
		parts = append(parts, t.data)
		offset += len(t.data)
	}
	text, err := json.Marshal(header)
	if err != nil {
		return err
	}
	text = append(text, bytes.Repeat([]byte(" "), -len(text)&7)...)
	parts[0] = append(binary.LittleEndian.AppendUint64(nil, uint64(len(text))), text...)
	parts[0] = withChecksum(parts[0], blankChecksum, checksum(parts...))
	for _, part := range parts {
		if _, err := w.Write(part); err != nil {
			return err
		}
	}
	return nil
}

// Parse reads a file of the given kind, whose format is no newer than newest.
func Parse(raw []byte, kind string, newest int) (*File, error) {
	if len(raw) < 8 || binary.LittleEndian.Uint64(raw) > uint64(len(raw)-8) {
		return nil, fmt.Errorf("%w, or is not a safetensors file: it ends within its header", ErrDamaged)
	}
	split := 8 + int(binary.LittleEndian.Uint64(raw))
	var header map[string]json.RawMessage
	if err := json.Unmarshal(raw[8:split], &header); err != nil {
		return nil, fmt.Errorf("%w, or is not a safetensors file: %w", ErrDamaged, err)
	}
	f := New(kind, 0)
	if json.Unmarshal(header[metadataKey], &f.documents) != nil || f.documents[checksumKey] == "" {
		return nil, fmt.Errorf("%w, or was not written by Surefoot: it has no checksum", ErrDamaged)
	}
	claimed := f.documents[checksumKey]
	if claimed != checksum(withChecksum(raw[:split], claimed, blankChecksum), raw[split:]) {
		return nil, fmt.Errorf("%w: its checksum does not match", ErrDamaged)
	}
	if f.documents[kindKey] != kind {
		return nil, fmt.Errorf("the file holds a %q, not a %s", f.documents[kindKey], kind)
	}
	f.Version, _ = strconv.Atoi(f.documents[versionKey])
	if f.Version < 1 || f.Version > newest {
		return nil, fmt.Errorf("the file has format version %q, and this Surefoot reads up to %d: use a newer Surefoot",
			f.documents[versionKey], newest)
	}
	delete(header, metadataKey)
	for name, text := range header {
		var e entry
		if err := json.Unmarshal(text, &e); err != nil || !e.fits(len(raw)-split) {
			return nil, fmt.Errorf("%w: the entry for tensor %q is wrong", ErrDamaged, name)
		}
		f.tensors[name] = tensor{dtype: e.Dtype, shape: e.Shape, data: raw[split+e.Offsets[0] : split+e.Offsets[1]]}
	}
	return f, nil
}

func (e entry) fits(available int) bool {
	size := float64(elementSizes[e.Dtype])
	for _, axis := range e.Shape {
		if axis < 0 {
			return false
		}
		size *= float64(axis)
	}
	first, end := e.Offsets[0], e.Offsets[1]
	return 0 <= first && first <= end && end <= available && size == float64(end-first)
}

func checksum(parts ...[]byte) string {
	var sum uint32
	for _, part := range parts {
		sum = crc32.Update(sum, crc32.IEEETable, part)
	}
	return fmt.Sprintf("%08x", sum)
}

func withChecksum(header []byte, from, to string) []byte {
	const member = `"` + checksumKey + `":"`
	return bytes.Replace(header, []byte(member+from), []byte(member+to), 1)
}
