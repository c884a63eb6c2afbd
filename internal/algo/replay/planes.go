package replay

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/golang/snappy"

	"github.com/surefoot-rl/surefoot/internal/lib/safetensors"
)

// planeStore holds compressed planes of images, end to end in pages. A page is used again once no row refers to it.
// A plane never changes, so a checkpoint can write the pages while more are added.
type planeStore struct {
	pageBytes int
	pages     []page
	// open is the page being filled, or -1. free lists those that no row refers to.
	open int
	free []int

	compressed []byte
}

type page struct {
	// bytes has each plane's length, and then the plane.
	bytes []byte
	refs  int
	// reader is a checkpoint that holds these bytes. Until it is written they must not change.
	reader *safetensors.File
}

// planeRef is where a plane is. A row holds it as two words.
type planeRef struct{ page, at uint32 }

const lengthBytes, minPageBytes = 4, 1 << 20

func newPlaneStore(largestPlane int) planeStore {
	const planesInAPage = 16 // at least, so that little is wasted at its end
	most := snappy.MaxEncodedLen(largestPlane)
	return planeStore{
		pageBytes: max(minPageBytes, planesInAPage*(lengthBytes+most)), open: -1, compressed: make([]byte, most),
	}
}

// add stores a plane, which the caller must then hold.
func (s *planeStore) add(plane []byte) planeRef {
	compressed := snappy.Encode(s.compressed, plane)
	size := lengthBytes + len(compressed)
	if s.open < 0 || s.pages[s.open].room() < size {
		s.openPage(size)
	}
	p := &s.pages[s.open]
	ref := planeRef{uint32(s.open), uint32(len(p.bytes))}
	p.bytes = binary.LittleEndian.AppendUint32(p.bytes, uint32(len(compressed)))
	p.bytes = append(p.bytes, compressed...)
	return ref
}

func (p *page) room() int { return cap(p.bytes) - len(p.bytes) }

// openPage begins one with room for so many bytes.
func (s *planeStore) openPage(size int) {
	if s.open >= 0 && s.pages[s.open].refs == 0 {
		s.free = append(s.free, s.open)
	}
	unread := func(i int) bool { return s.pages[i].reader == nil || s.pages[i].reader.Written() }
	if i := slices.IndexFunc(s.free, unread); i >= 0 {
		s.open = s.free[i]
		s.free = slices.Delete(s.free, i, i+1)
	} else {
		s.open = len(s.pages)
		s.pages = append(s.pages, page{})
	}
	p := &s.pages[s.open]
	*p = page{bytes: p.bytes[:0]}
	if p.room() < size {
		p.bytes = make([]byte, 0, s.pageBytes)
	}
}

func (s *planeStore) hold(ref planeRef) { s.pages[ref.page].refs++ }

func (s *planeStore) release(ref planeRef) {
	p := &s.pages[ref.page]
	p.refs--
	if p.refs == 0 && int(ref.page) != s.open {
		s.free = append(s.free, int(ref.page))
	}
}

// stored gives a plane's compressed bytes, or nil if the reference leads nowhere.
func (s *planeStore) stored(ref planeRef) []byte {
	if int(ref.page) >= len(s.pages) || int(ref.at)+lengthBytes > len(s.pages[ref.page].bytes) {
		return nil
	}
	rest := s.pages[ref.page].bytes[ref.at:]
	if length := int(binary.LittleEndian.Uint32(rest)); lengthBytes+length <= len(rest) {
		return rest[lengthBytes:][:length]
	}
	return nil
}

// has reports whether a reference from a checkpoint leads to a plane of this size.
func (s *planeStore) has(ref planeRef, size int) bool {
	length, err := snappy.DecodedLen(s.stored(ref))
	return err == nil && length == size
}

func (s *planeStore) read(plane []byte, ref planeRef) {
	_, _ = snappy.Decode(plane, s.stored(ref)) // they are add's own bytes, and a checkpoint has a checksum
}

func pageName(prefix string, i int) string { return fmt.Sprintf("%splanes.%d", prefix, i) }

// export adds the pages to a checkpoint, without copying them. A free one is left empty.
func (s *planeStore) export(file *safetensors.File, prefix string) {
	for i := range s.pages {
		p, used := &s.pages[i], 0
		if p.refs > 0 {
			p.reader, used = file, len(p.bytes)
		}
		safetensors.Put(file, pageName(prefix, i), p.bytes[:used])
	}
}

// restore takes over a checkpoint's own memory for the pages. The caller must then hold every plane that is in use.
func (s *planeStore) restore(file *safetensors.File, prefix string) {
	for i := 0; file.Has(pageName(prefix, i)); i++ {
		bytes := file.Raw(pageName(prefix, i))
		s.pages = append(s.pages, page{bytes: bytes})
		if len(bytes) == 0 {
			s.free = append(s.free, i)
		}
	}
}
