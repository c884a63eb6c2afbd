package replay

import "slices"

// fanOut makes a node's children one cache line.
const fanOut = 16

// sumTree finds a row in proportion to its priority. A node is always summed afresh from its
// children, so no error builds up, and the leaves alone restore it exactly.
type sumTree struct {
	levels [][]float32 // leaves first
}

func newSumTree(leaves int) *sumTree {
	t := &sumTree{}
	for {
		nodes := (leaves + fanOut - 1) / fanOut
		t.levels = append(t.levels, make([]float32, nodes*fanOut))
		if nodes == 1 {
			return t
		}
		leaves = nodes
	}
}

// set does nothing to a nil tree.
func (t *sumTree) set(i int, priority float32) {
	for level := 0; t != nil && level < len(t.levels); level++ {
		t.levels[level][i] = priority
		i /= fanOut
		priority = sum(t.levels[level][i*fanOut:][:fanOut])
	}
}

// find gives the row at a share of the way through all the priorities. That is never one of priority 0.
func (t *sumTree) find(share float64) (i int) {
	point := share * float64(sum(t.levels[len(t.levels)-1]))
	for _, level := range slices.Backward(t.levels) {
		first, before := i*fanOut, point
		for j, priority := range level[first:][:fanOut] {
			if priority > 0 {
				i, before = first+j, point
				point -= float64(priority)
				if point < 0 {
					break
				}
			}
		}
		point = before
	}
	return i
}

func sum(x []float32) (total float32) {
	for _, v := range x {
		total += v
	}
	return total
}
