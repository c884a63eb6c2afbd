package main

import (
	"math"
	"slices"
)

// block is the number of floats that every slice and row is padded to.
const block = 16

type (
	// vector is a register.
	vector any
	// operand is a vector, a place in memory, or a splat.
	operand any
	// splat is a constant with the same bits in every lane.
	splat uint32
	// memory gives the place that is some bytes past a pointer.
	memory func(bytes int) operand
)

func constant(v float32) splat { return splat(math.Float32bits(v)) }

// operation is done lane by lane. The last two treat the lanes as integers.
type operation int

const (
	add operation = iota
	subtract
	multiply
	divide
	addBits
	subtractBits
)

// predicate compares two lanes. The last two are true for NaN, which must not be hidden.
type predicate int

const (
	greater predicate = iota
	notLess
	notAtMost
)

// cursor is a pointer that a loop moves.
type cursor interface {
	at(bytes int) operand
	copy() cursor
	skip(bytes int)
	// step moves it by as many floats as a parameter says.
	step(param string)
}

// shape is what the size and the number of an instruction set's registers allow.
type shape struct {
	lanes   int
	panels  []int // the widths of product tiles, in vectors
	held    bool  // whether there are registers to spare for a kernel's constants
	fetches bool  // whether asking the cache ahead has been timed on its processors
	chains  int   // independent multiply-adds that keep any processor's units full
}

func (s shape) bytes() int { return 4 * s.lanes }

// instructionSet is all that a kernel's description may ask for. Results come first among arguments.
type instructionSet interface {
	shape() shape
	// function begins a kernel, and returns what ends it.
	function(name, signature string) (end func())
	scalar(param string) vector
	pointer(param string) memory
	slice(param string) memory
	cursor(param string) cursor

	// eachVector emits body once for each vector in a block, in a loop over the first slice.
	// body gets where that vector is in each slice, and its number within the block.
	eachVector(slices []string, body func(at []operand, part int))
	// eachIndex loops over the rows of the parameter "table" that "indices" names, "stride" floats apart.
	eachIndex(body func(row memory))
	// eachTile loops down a panel of a product, so many rows at a time.
	eachTile(rows int, body func(tile))
	// repeat loops as often as a parameter says, which is at least once.
	repeat(param string, body func())

	vector() vector
	zero() vector
	load(from operand) vector
	broadcast(float operand) vector
	// widen loads a byte for each lane, as an integer.
	widen(bytes operand) vector
	store(to operand, v vector)
	// stream may store past the caches, at an aligned place. Other cores see it after a fence.
	stream(to operand, v vector)
	fence()
	// fold leaves the sum of v's lanes in its first, by adding the upper half to the lower again and again.
	fold(v vector)
	storeFirst(to operand, v vector)

	apply(op operation, to, left vector, right operand)
	// addProduct and subtractProduct change sum by left*right, rounding once.
	addProduct(sum, left vector, right operand)
	subtractProduct(sum, left vector, right operand)
	// plusProduct and minusProduct give start ± left*right, rounding once. They may overwrite left.
	plusProduct(start operand, left, right vector) vector
	minusProduct(start operand, left, right vector) vector
	// atLeast and atMost bound v, and let NaN through.
	atLeast(v, low vector)
	atMost(v, high vector)
	root(v vector)
	magnitude(v vector) vector
	shiftLeft(to, from vector, bits int)
	shiftRight(to, from vector, bits int) // keeps the sign
	toFloat(v vector)
	// keepWhere zeroes each lane of v unless "left p right" holds there.
	keepWhere(v, left vector, p predicate, right operand)
}

// writer describes kernels to an instruction set.
type writer struct {
	instructionSet
	size shape
}

// constants gives operands for a loop that follows.
func (w writer) constants(values ...float32) []operand {
	operands := make([]operand, len(values))
	for i, v := range values {
		operands[i] = constant(v)
		if w.size.held {
			operands[i] = w.load(operands[i])
		}
	}
	return operands
}

// polynomial evaluates the coefficients, lowest power first, at x.
func (w writer) polynomial(x vector, coefficients []operand) vector {
	last := len(coefficients) - 1
	return w.horner(w.load(coefficients[last]), x, coefficients[:last])
}

// horner goes on from the sum of the higher powers.
func (w writer) horner(sum, x vector, coefficients []operand) vector {
	for _, c := range slices.Backward(coefficients) {
		sum = w.plusProduct(c, sum, x)
	}
	return sum
}

func (w writer) zeroBlock() (parts []vector) {
	for range block / w.size.lanes {
		parts = append(parts, w.zero())
	}
	return parts
}

func (w writer) loadBlock(from memory) (parts []vector) {
	for i := range block / w.size.lanes {
		parts = append(parts, w.load(from(i*w.size.bytes())))
	}
	return parts
}

func (w writer) clamp(v, low, high vector) {
	w.atLeast(v, low)
	w.atMost(v, high)
}

// flush zeroes each lane of v whose magnitude is under least.
func (w writer) flush(v vector, least float32) {
	w.keepWhere(v, w.magnitude(v), notLess, constant(least))
}
