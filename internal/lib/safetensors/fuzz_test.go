package safetensors

import (
	"bytes"
	"encoding/binary"
	"io"
	"testing"
)

// FuzzHeader gives each header a true checksum, so that the parser reads on past that.
func FuzzHeader(f *testing.F) {
	f.Add(`"a":{"dtype":"F32","shape":[2,2],"data_offsets":[0,16]},"b":{"dtype":"U8","shape":[],"data_offsets":[16,17]}`)
	f.Add(`"a":{"dtype":"F32","shape":[-1,0],"data_offsets":[0,0]}`)
	f.Fuzz(func(t *testing.T, entries string) {
		text := `{"__metadata__":{"surefoot.crc32":"00000000","surefoot.kind":"k","surefoot.version":"1"},` + entries + "}"
		header := append(binary.LittleEndian.AppendUint64(nil, uint64(len(text))), text...)
		data := bytes.Repeat([]byte{1}, 32)
		file, err := Parse(append(withChecksum(header, blankChecksum, checksum(header, data)), data...), "k", 1)
		if err != nil {
			return
		}
		for name, tensor := range file.tensors {
			size := 1
			for _, axis := range tensor.shape {
				size *= axis
			}
			if values, err := Get[float32](file, name); err == nil && len(values) != size {
				t.Errorf("tensor %q has shape %v and %d values", name, tensor.shape, len(values))
			}
		}
		if err := file.Write(io.Discard); err != nil {
			t.Error(err)
		}
	})
}
