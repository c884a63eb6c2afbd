package model

import (
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
)

// ImageCache keeps on a GPU the images that a [Batcher] has acted on, so that they need not be sent again for
// learning. It only spares transfers: a segment still has all its images, and those that are missing here are sent.
//
// One batch is written while the one before it is read, which may be on another goroutine. A nil cache holds nothing.
type ImageCache struct {
	collecting, finished cachedBatch
	// room is the rows that the batch under way may keep.
	room   int
	copies []compute.Copy
}

type cachedBatch struct {
	pixels compute.Uint32s
	// rows have been stored. The indexed ones are known to have arrived, and have their places.
	rows, indexed int
	places        map[trajectory.StepID]int
}

// EndBatch follows a batch of so many steps, and makes room for as many in the next.
// Nothing may be acting or learning.
func (c *ImageCache) EndBatch(steps int) {
	if c == nil {
		return
	}
	c.collecting, c.finished = c.finished, c.collecting
	c.collecting.rows, c.collecting.indexed = 0, 0
	c.room = steps
	clear(c.collecting.places)
}

// store copies the actors' images from where they have been sent, for as long as there is room.
func (c *ImageCache) store(gpu GPU, sent compute.Uint32s, actors []*Actor) {
	if c == nil || c.room == 0 {
		return
	}
	b, words := &c.collecting, actors[0].policy.Schema.Inputs.PixelBytes()/4
	if b.pixels == nil {
		b.pixels, b.places = gpu.Uint32s(0), map[trajectory.StepID]int{}
	}
	if b.rows == 0 {
		b.pixels.Resize(c.room * words)
	}
	from := 0
	for _, a := range actors {
		rows := min(a.rows, c.room-b.rows)
		if rows > 0 {
			to := b.rows * words
			same := []compute.Copy{{To: to, From: from, Len: rows * words}}
			compute.WriteReusing(b.pixels, to, compute.Words(a.pixels)[:rows*words], sent, same)
		}
		b.rows += rows
		from += a.rows * words
	}
}

// index names the rows of the last store, once the GPU has finished it.
func (c *ImageCache) index(steps []trajectory.StepID) {
	if c == nil {
		return
	}
	b := &c.collecting
	for _, step := range steps[:b.rows-b.indexed] {
		b.places[step] = b.indexed
		b.indexed++
	}
}

// Find says which of the finished batch's images it holds, and where. The copies are to a table that has
// the segments' rows end to end, with so many bytes in each. They are valid until the next call.
func (c *ImageCache) Find(batch []*trajectory.Segment, rowBytes int) (held compute.Uint32s, copies []compute.Copy) {
	if c == nil || len(c.finished.places) == 0 {
		return nil, nil
	}
	c.copies = c.copies[:0]
	row, words := 0, rowBytes/4
	for _, s := range batch {
		for i := range s.Len() { // a bootstrap row has not been acted on
			if place, ok := c.finished.places[s.StepID(i)]; ok {
				c.copies = append(c.copies, compute.Copy{To: (row + i) * words, From: place * words, Len: words})
			}
		}
		row += s.Rows()
	}
	return c.finished.pixels, c.copies
}
