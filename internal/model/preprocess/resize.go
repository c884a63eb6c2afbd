package preprocess

// resizer averages over areas, in whole numbers.
type resizer struct {
	down, across []Cover
	area         uint64 // of the old plane, which is what the weights for a new pixel add up to
}

// Cover is the old pixels that a new one covers along one axis.
type Cover struct {
	First int
	// Weights are how much of each it covers. A whole one counts as the new length, so they add up to the old length.
	Weights []uint64
}

// Covers gives one for each new pixel along an axis.
func Covers(oldLength, newLength int) []Cover {
	covers := make([]Cover, newLength)
	for i := range covers {
		start, end := i*oldLength, (i+1)*oldLength
		covers[i].First = start / newLength
		for old := covers[i].First; old*newLength < end; old++ {
			covers[i].Weights = append(covers[i].Weights, uint64(min(end, (old+1)*newLength)-max(start, old*newLength)))
		}
	}
	return covers
}

func newResizer(oldHeight, oldWidth, height, width int) *resizer {
	return &resizer{down: Covers(oldHeight, height), across: Covers(oldWidth, width), area: uint64(oldHeight * oldWidth)}
}

// resize needs room for a sum for each old column.
func (r *resizer) resize(to, from []byte, sums []uint64) {
	for y, down := range r.down {
		clear(sums)
		for i, weight := range down.Weights {
			for x, shade := range from[(down.First+i)*len(sums):][:len(sums)] {
				sums[x] += weight * uint64(shade)
			}
		}
		row := to[y*len(r.across):][:len(r.across)]
		for x, across := range r.across {
			sum := r.area / 2
			for i, part := range sums[across.First:][:len(across.Weights)] {
				sum += across.Weights[i] * part
			}
			row[x] = byte(sum / r.area)
		}
	}
}
