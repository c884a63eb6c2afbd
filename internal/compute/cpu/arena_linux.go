package cpu

import (
	"syscall"
	"unsafe"
)

func adviseHugePages(slab []float32) {
	bytes := unsafe.Slice((*byte)(unsafe.Pointer(&slab[0])), 4*len(slab))
	_ = syscall.Madvise(bytes, syscall.MADV_HUGEPAGE) // without them it is only a little slower
}
