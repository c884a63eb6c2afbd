package env

// Set is a field of up to limit elements, such as nearby aircraft. Each element is the given
// fields end to end. A policy is blind to their order, and its cost follows those present.
//
// Its values are the number of elements, then the elements, and then zeros for the room that is left.
func Set(name string, limit int, element ...Field) Field {
	return Field{Name: name, Kind: KindSet, Shape: []int{limit}, Element: element}
}

// Optional is a field that may be absent. Its values are those of a [Set] of at most one element.
func Optional(name string, element ...Field) Field {
	return Field{Name: name, Kind: KindOptional, Element: element}
}

// HasElements reports whether the field is a set or an optional.
func (f Field) HasElements() bool { return f.Kind == KindSet || f.Kind == KindOptional }

// Most is the number of elements that a set or an optional has room for.
func (f Field) Most() int { return product(f.Shape) }

// ElementSize is the number of values in each element of a set or an optional.
func (f Field) ElementSize() int { return sizeOf(f.Element) }

// Add counts one more element of a set or an optional, whose values begin the slice, and returns
// that element to be filled. One past the limit is counted but not kept, so that it is reported.
func (f Field) Add(values []float32) (element []float32) {
	size, before := f.ElementSize(), int(values[0])
	values[0]++
	if before >= f.Most() {
		return make([]float32, size)
	}
	return values[1+before*size:][:size]
}
