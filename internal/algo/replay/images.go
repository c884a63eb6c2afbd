package replay

import (
	"bytes"
	"errors"
	"hash/maphash"
	"slices"

	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/lib/threadpool"
)

// images keeps the rows' images. A row has a reference to each of its planes. One that is also in the life's row
// before, or earlier in the same row, is not stored again. So a frame is kept once, whoever stacks the frames.
type images struct {
	planeStore
	planes   []span
	rowBytes int
	refsAt   int // in a row

	seed maphash.Seed
	seen map[uint64]seenPlane

	pool     *threadpool.Pool
	readTask threadpool.Task
	// The rows that are being read, and where their images go.
	reading [][]uint32
	into    []byte
}

// span is a plane's place in a row of Segment.Image.
type span struct{ at, size int }

func (s span) of(image []byte) []byte { return image[s.at:][:s.size] }

type seenPlane struct {
	bytes []byte
	ref   planeRef
}

const refWords = 2

// planesOf cuts up some images. One whose planes would be hardly larger than their references is left whole.
func planesOf(all []compute.Image) (planes []span) {
	const minPlane = 64
	for _, im := range all {
		size := im.Height * im.Width
		if size < minPlane {
			size = im.Size()
		}
		for at := 0; at < im.Size(); at += size {
			planes = append(planes, span{im.At + at, size})
		}
	}
	return planes
}

func newImages(l *layout, pool *threadpool.Pool) *images {
	largest := slices.MaxFunc(l.planes, func(a, b span) int { return a.size - b.size })
	m := &images{
		planeStore: newPlaneStore(largest.size), planes: l.planes, rowBytes: l.shape.Image, refsAt: l.refsAt,
		seed: maphash.MakeSeed(), seen: map[uint64]seenPlane{}, pool: pool,
	}
	m.readTask = m.readRow
	return m
}

func (m *images) ref(row []uint32, plane int) planeRef {
	words := row[m.refsAt+refWords*plane:]
	return planeRef{words[0], words[1]}
}

// write gives a row the image t of a segment's column. If t is not the first, before is the row of the one before it.
func (m *images) write(row, before []uint32, column []byte, t int) {
	clear(m.seen)
	for i := 0; t > 0 && i < len(m.planes); i++ {
		plane := m.planes[i].of(column[(t-1)*m.rowBytes:])
		m.seen[maphash.Bytes(m.seed, plane)] = seenPlane{plane, m.ref(before, i)}
	}
	for i, place := range m.planes {
		plane := place.of(column[t*m.rowBytes:])
		hash := maphash.Bytes(m.seed, plane)
		if !bytes.Equal(m.seen[hash].bytes, plane) {
			m.seen[hash] = seenPlane{plane, m.add(plane)}
		}
		ref, words := m.seen[hash].ref, row[m.refsAt+refWords*i:]
		m.hold(ref)
		words[0], words[1] = ref.page, ref.at
	}
}

// drop lets go of the planes of a row that is about to be written over.
func (m *images) drop(row []uint32) {
	for i := range m.planes {
		m.release(m.ref(row, i))
	}
}

// adopt holds the planes of a row from a checkpoint.
func (m *images) adopt(row []uint32) error {
	for i, place := range m.planes {
		if !m.has(m.ref(row, i), place.size) {
			return errors.New("the replay buffer refers to an image that it does not hold")
		}
		m.hold(m.ref(row, i))
	}
	return nil
}

// gather makes a column the images of some rows.
func (m *images) gather(column *[]byte, rows [][]uint32) {
	const threadBytes = 1 << 16 // that are worth another thread
	size := len(rows) * m.rowBytes
	*column = slices.Grow((*column)[:0], size)[:size]
	m.reading, m.into = rows, *column
	m.pool.RunOn(size/threadBytes, len(rows), m.readTask)
}

func (m *images) readRow(_, t int) {
	for i, place := range m.planes {
		m.read(place.of(m.into[t*m.rowBytes:]), m.ref(m.reading[t], i))
	}
}
