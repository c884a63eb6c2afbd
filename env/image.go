package env

import (
	"fmt"
	"unsafe"
)

// Image is a field of bytes, from 0 to 255: rows from the top, with each pixel's channels side by side.
// Colour has 3 channels, in the order red, green, blue. It takes the room of one value for every four bytes,
// and [Field.Pixels] gives that room as bytes.
func Image(name string, height, width, channels int) Field {
	return Field{Name: name, Kind: KindImage, Shape: []int{height, width, channels}}
}

// Pixels gives the bytes of an image, whose values begin the slice. They are the slice's own memory, to be filled in.
// Those values are not numbers, so copy them but do not calculate with them.
func (f Field) Pixels(values []float32) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(&values[:f.Size()][0])), product(f.Shape))
}

// pixels gives the bytes of each image in an observation.
func (g Group) pixels(obs []float32) (images [][]byte) {
	for _, f := range g.Observation {
		if f.Kind == KindImage {
			images = append(images, f.Pixels(obs))
		}
		obs = obs[f.Size():]
	}
	return images
}

// imageWidth validates an image, and counts its bytes.
func (f Field) imageWidth() (float64, error) {
	if len(f.Shape) < 2 || len(f.Shape) > 4 || len(f.Low)+len(f.High) > 0 || f.Scale != 0 {
		return 0, fmt.Errorf("it is an image of shape %v; an image has from 2 to 4 axes, and no bounds or scale", f.Shape)
	}
	return float64(product(f.Shape)), nil
}
