package vk

import (
	"slices"
	"unsafe"
)

const matrixExtension = "VK_KHR_cooperative_matrix"

// Matrices is a product that a subgroup of so many lanes can do at once.
// Its factors are M by K and K by N in float16, and it is summed in float32.
type Matrices struct{ Lanes, M, N, K uint32 }

// features is any of the structures that have up to three.
type features struct {
	header
	on [3]uint32
}

// matrixFeatures chains the structures whose first features are cooperativeMatrix, shaderFloat16 and vulkanMemoryModel,
// and last that of subgroupSizeControl and computeFullSubgroups. They are all on.
func matrixFeatures() *[4]features {
	chain := &[4]features{}
	for i, sType := range [...]uint32{1000506000, 1000082000, 1000211000, 1000225002} {
		chain[i].sType, chain[i].on[0] = sType, 1
		if i > 0 {
			chain[i-1].pNext = unsafe.Pointer(&chain[i])
		}
	}
	chain[3].on[1] = 1
	return chain
}

// Matrices lists those that the GPU offers. The instance must be of Vulkan 1.3 for there to be any.
func (i *Instance) Matrices(p *PhysicalDevice) (offered []Matrices) {
	if p.version < Version13 || !p.offers[matrixExtension] || !i.hasMatrixFeatures(p) {
		return nil
	}
	subgroup := &struct {
		header
		subgroupSize uint32
		_            [3]uint32
	}{header: header{sType: 1000094000}}
	i.readProperties(p, unsafe.Pointer(subgroup))

	type kind struct {
		header
		m, n, k                       uint32
		types                         [4]uint32 // of A, B, C and the result
		saturatingAccumulation, scope uint32
	}
	list, count := i.extension("vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR"), uint32(0)
	if list.address == 0 || list.try(p.handle, uintptr(unsafe.Pointer(&count)), 0) != nil || count == 0 {
		return nil
	}
	kinds := slices.Repeat([]kind{{header: header{sType: 1000506001}}}, int(count))
	if list.try(p.handle, uintptr(unsafe.Pointer(&count)), uintptr(unsafe.Pointer(&kinds[0]))) != nil {
		return nil
	}
	const half, single, subgroupScope = 0, 1, 3
	for _, k := range kinds[:count] {
		if k.types == [4]uint32{half, half, single, single} && k.scope == subgroupScope && k.saturatingAccumulation == 0 {
			offered = append(offered, Matrices{subgroup.subgroupSize, k.m, k.n, k.k})
		}
	}
	return offered
}

// hasMatrixFeatures asks only of the first two, since Vulkan 1.3 requires the rest.
func (i *Instance) hasMatrixFeatures(p *PhysicalDevice) bool {
	chain := matrixFeatures()
	all := struct {
		header
		_ [55]uint32
	}{header: header{1000059000, unsafe.Pointer(chain)}}
	i.extension("vkGetPhysicalDeviceFeatures2").call(p.handle, uintptr(unsafe.Pointer(&all)))
	return chain[0].on[0] != 0 && chain[1].on[0] != 0
}
