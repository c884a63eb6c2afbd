package vk

import "unsafe"

var (
	createShaderModule         = declare("vkCreateShaderModule")
	destroyShaderModule        = declare("vkDestroyShaderModule")
	createDescriptorSetLayout  = declare("vkCreateDescriptorSetLayout")
	destroyDescriptorSetLayout = declare("vkDestroyDescriptorSetLayout")
	createPipelineLayout       = declare("vkCreatePipelineLayout")
	destroyPipelineLayout      = declare("vkDestroyPipelineLayout")
	createComputePipelines     = declare("vkCreateComputePipelines")
	destroyPipeline            = declare("vkDestroyPipeline")
	createDescriptorPool       = declare("vkCreateDescriptorPool")
	destroyDescriptorPool      = declare("vkDestroyDescriptorPool")
	allocateDescriptorSets     = declare("vkAllocateDescriptorSets")
	updateDescriptorSets       = declare("vkUpdateDescriptorSets")
)

const (
	storageBuffer = 7
	computeStage  = 0x20
	// MaxArguments is the words of push constants that every device takes.
	MaxArguments = 32
)

type layout struct{ set, pipeline uintptr }

func (d *Device) layoutFor(buffers int) (l layout, err error) {
	if known, ok := d.layouts[buffers]; ok {
		return known, nil
	}
	type binding struct {
		binding, descriptorType, descriptorCount, stageFlags uint32
		pImmutableSamplers                                   uintptr
	}
	bindings := make([]binding, buffers)
	for i := range bindings {
		bindings[i] = binding{uint32(i), storageBuffer, 1, computeStage, 0}
	}
	setInfo := struct {
		header
		flags, bindingCount uint32
		pBindings           *binding
	}{header{sType: 32}, 0, uint32(buffers), &bindings[0]}
	err = createDescriptorSetLayout.try(d.handle, uintptr(unsafe.Pointer(&setInfo)), 0, uintptr(unsafe.Pointer(&l.set)))
	if err != nil {
		return l, err
	}
	type pushConstantRange struct{ stageFlags, offset, size uint32 }
	info := struct {
		header
		flags, setLayoutCount  uint32
		pSetLayouts            *uintptr
		pushConstantRangeCount uint32
		pPushConstantRanges    *pushConstantRange
	}{header{sType: 30}, 0, 1, &l.set, 1, &pushConstantRange{computeStage, 0, 4 * MaxArguments}}
	err = createPipelineLayout.try(d.handle, uintptr(unsafe.Pointer(&info)), 0, uintptr(unsafe.Pointer(&l.pipeline)))
	if err != nil {
		destroyDescriptorSetLayout.call(d.handle, l.set, 0)
		return l, err
	}
	d.layouts[buffers] = l
	return l, nil
}

// Pipeline is a shader that is ready to run. It lasts as long as the device.
type Pipeline struct {
	handle uintptr
	layout layout
}

// NewPipeline compiles SPIR-V that has so many storage buffers, and specialisation constants numbered from 0.
// Cooperative matrices need every subgroup to be full.
func (d *Device) NewPipeline(
	spirv []byte, buffers int, constants []uint32, fullSubgroups bool,
) (p Pipeline, err error) {
	if p.layout, err = d.layoutFor(buffers); err != nil {
		return p, err
	}
	code := make([]uint32, len(spirv)/4) // for its alignment
	copy(unsafe.Slice((*byte)(unsafe.Pointer(&code[0])), len(spirv)), spirv)
	moduleInfo := struct {
		header
		flags    uint32
		codeSize uintptr
		pCode    *uint32
	}{header{sType: 16}, 0, uintptr(len(spirv)), &code[0]}
	var module uintptr
	err = createShaderModule.try(d.handle, uintptr(unsafe.Pointer(&moduleInfo)), 0, uintptr(unsafe.Pointer(&module)))
	if err != nil {
		return p, err
	}
	defer destroyShaderModule.call(d.handle, module, 0)

	type stageInfo struct {
		header
		flags, stage        uint32
		module              uintptr
		pName               *byte
		pSpecializationInfo *specializationInfo
	}
	info := struct {
		header
		flags                      uint32
		stage                      stageInfo
		layout, basePipelineHandle uintptr
		basePipelineIndex          int32
	}{
		header: header{sType: 29},
		stage: stageInfo{
			header:              header{sType: 18},
			stage:               computeStage,
			module:              module,
			pName:               cString("main"),
			pSpecializationInfo: specialize(constants),
		},
		layout:            p.layout.pipeline,
		basePipelineIndex: -1,
	}
	if fullSubgroups {
		info.stage.flags = 0x2
	}
	err = createComputePipelines.try(d.handle, 0, 1, uintptr(unsafe.Pointer(&info)), 0, uintptr(unsafe.Pointer(&p.handle)))
	if err == nil {
		d.pipelines = append(d.pipelines, p.handle)
	}
	return p, err
}

type specializationEntry struct {
	constantID, offset uint32
	size               uintptr
}

type specializationInfo struct {
	mapEntryCount uint32
	pMapEntries   *specializationEntry
	dataSize      uintptr
	pData         *uint32
}

func specialize(constants []uint32) *specializationInfo {
	if len(constants) == 0 {
		return nil
	}
	entries := make([]specializationEntry, len(constants))
	for i := range entries {
		entries[i] = specializationEntry{uint32(i), uint32(4 * i), 4}
	}
	return &specializationInfo{uint32(len(entries)), &entries[0], uintptr(4 * len(constants)), &constants[0]}
}

// Range is a part of a buffer, as a shader sees it.
type Range struct {
	buffer       uintptr
	offset, size uint64
}

// Alignment is a number of words at whose multiples a Range may begin on every device.
const Alignment = 64

// Range is so many words from one on.
func (b Buffer) Range(first, words int) Range {
	return Range{b.handle, 4 * uint64(first), 4 * uint64(words)}
}

// Bindings is a pool from which dispatches get their sets of buffers.
type Bindings struct{ device, pool uintptr }

// NewBindings makes room for so many dispatches, with so many buffers in all.
func (d *Device) NewBindings(dispatches, buffers int) (Bindings, error) {
	type poolSize struct{ descriptorType, descriptorCount uint32 }
	info := struct {
		header
		flags, maxSets, poolSizeCount uint32
		pPoolSizes                    *poolSize
	}{header{sType: 33}, 0, uint32(dispatches), 1, &poolSize{storageBuffer, uint32(buffers)}}
	var pool uintptr
	err := createDescriptorPool.try(d.handle, uintptr(unsafe.Pointer(&info)), 0, uintptr(unsafe.Pointer(&pool)))
	if err != nil {
		return Bindings{}, err
	}
	return Bindings{d.handle, pool}, nil
}

// Free destroys a pool that the queue has done with. The zero Bindings is none.
func (b Bindings) Free() {
	if b.pool != 0 {
		destroyDescriptorPool.call(b.device, b.pool, 0)
	}
}

func (b Bindings) bind(l layout, buffers []Range) (set uintptr, err error) {
	info := struct {
		header
		descriptorPool     uintptr
		descriptorSetCount uint32
		pSetLayouts        *uintptr
	}{header{sType: 34}, b.pool, 1, &l.set}
	err = allocateDescriptorSets.try(b.device, uintptr(unsafe.Pointer(&info)), uintptr(unsafe.Pointer(&set)))
	if err != nil {
		return 0, err
	}
	type write struct {
		header
		dstSet                                                       uintptr
		dstBinding, dstArrayElement, descriptorCount, descriptorType uint32
		pImageInfo                                                   uintptr
		pBufferInfo                                                  *Range
		pTexelBufferView                                             uintptr
	}
	writes := make([]write, len(buffers))
	for i := range writes {
		writes[i] = write{header{sType: 35}, set, uint32(i), 0, 1, storageBuffer, 0, &buffers[i], 0}
	}
	updateDescriptorSets.call(b.device, uintptr(len(writes)), uintptr(unsafe.Pointer(&writes[0])), 0, 0)
	return set, nil
}
