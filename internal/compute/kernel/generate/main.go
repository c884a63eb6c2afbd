// Command generate writes the amd64 kernels. Each is described once, and emitted for AVX2
// and for AVX-512. Both do the same arithmetic in the same order, so they give the same bits.
package main

import (
	"github.com/mmcloughlin/avo/build"
)

func main() {
	build.ConstraintExpr("!purego")
	for _, w := range []width{avx2, avx512} {
		w.products()
		w.lookups()
		w.functions()
		w.arithmetic()
		w.optimizers()
		w.peak()
	}
	transpose()
	build.Generate()
}
