// Command generate writes the kernels' assembly into the folder above. Each kernel is described
// once, in elementwise.go, images.go and product.go, and emitted for AVX2, AVX-512 and NEON.
// All three do the same arithmetic in the same order, so they give the same numbers.
package main

import (
	"log"

	"github.com/mmcloughlin/avo/build"
)

func main() {
	build.ConstraintExpr("!purego")
	describe(avx2)
	describe(avx512)
	avx2.transpose()
	writer{avx512BF16, avx512BF16.size}.products()
	avx512BF16.roundings()
	avx512BF16.vendor()
	amxStrip()
	build.Generate()
	if err := encodeBFloat16("../kernels_amd64.s"); err != nil {
		log.Fatal(err)
	}

	arm := &neon{}
	describe(arm)
	arm.transpose()
	if err := arm.write("../kernels_arm64"); err != nil {
		log.Fatal(err)
	}
}

func describe(set instructionSet) {
	w := writer{set, set.shape()}
	w.products()
	w.dots()
	w.lookups()
	w.functions()
	w.arithmetic()
	w.combinations()
	w.images()
	w.normalize()
	w.optimizers()
	w.peak()
}
