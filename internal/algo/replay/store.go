package replay

import (
	"fmt"
	"maps"
	"slices"

	"github.com/surefoot-rl/surefoot/internal/lib/safetensors"
)

// countersKey is the name of the buffer's counters in a checkpoint.
const countersKey = "ledger"

// Export adds the buffer to a checkpoint. It copies no rows: a chunk is copied only if it has
// to change before the checkpoint has been written.
func (b *Buffer) Export(file *safetensors.File, prefix string) error {
	maps.DeleteFunc(b.Open, func(_ uint64, at int64) bool { return at <= b.Written-int64(b.capacity) })
	for i := range b.chunks {
		c, rows := &b.chunks[i], min(b.chunkRows, b.rows()-i*b.chunkRows)
		safetensors.Put(file, fmt.Sprintf("%srows.%d", prefix, i), c.words[:rows*b.rowWords], rows, b.rowWords)
		c.reader = file
	}
	if b.images != nil {
		b.images.export(file, prefix)
	}
	if b.priorities != nil {
		safetensors.Put(file, prefix+"priorities", slices.Clone(b.priorities.levels[0][:b.rows()]))
	}
	return file.Encode(prefix+countersKey, b.counters)
}

// Import fills a new buffer with what Export added. The images stay in the file's memory, and will change it.
func (b *Buffer) Import(file *safetensors.File, prefix string) error {
	if err := file.Decode(prefix+countersKey, &b.counters); err != nil {
		return err
	}
	for first := 0; first < b.rows(); first += b.chunkRows {
		name := fmt.Sprintf("%srows.%d", prefix, len(b.chunks))
		words, err := safetensors.Get[uint32](file, name, min(b.chunkRows, b.rows()-first), b.rowWords)
		if err != nil {
			return err
		}
		words = append(words, make([]uint32, b.chunkRows*b.rowWords-len(words))...)
		b.chunks = append(b.chunks, chunk{words: words})
	}
	if err := b.importImages(file, prefix); err != nil {
		return err
	}
	b.futures.rebuild(b)
	if b.priorities == nil {
		return nil
	}
	saved, _ := safetensors.Get[float32](file, prefix+"priorities", b.rows()) // none if replay was uniform until now
	for i := range b.rows() {
		if saved != nil {
			b.priorities.set(i, saved[i])
		} else if b.row(i)[linkAt] != noStep {
			b.priorities.set(i, b.TopPriority)
		}
	}
	return nil
}

func (b *Buffer) importImages(file *safetensors.File, prefix string) error {
	if b.images == nil {
		return nil
	}
	b.images.restore(file, prefix)
	for i := range b.rows() {
		if err := b.images.adopt(b.row(i)); err != nil {
			return err
		}
	}
	return nil
}
