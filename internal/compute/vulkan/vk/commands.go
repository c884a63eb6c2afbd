package vk

import "unsafe"

var (
	createCommandPool      = declare("vkCreateCommandPool")
	destroyCommandPool     = declare("vkDestroyCommandPool")
	allocateCommandBuffers = declare("vkAllocateCommandBuffers")
	freeCommandBuffers     = declare("vkFreeCommandBuffers")
	beginCommandBuffer     = declare("vkBeginCommandBuffer")
	endCommandBuffer       = declare("vkEndCommandBuffer")
	cmdPipelineBarrier     = declare("vkCmdPipelineBarrier")
	cmdCopyBuffer          = declare("vkCmdCopyBuffer")
	cmdFillBuffer          = declare("vkCmdFillBuffer")
	cmdBindPipeline        = declare("vkCmdBindPipeline")
	cmdBindDescriptorSets  = declare("vkCmdBindDescriptorSets")
	cmdPushConstants       = declare("vkCmdPushConstants")
	cmdDispatch            = declare("vkCmdDispatch")
)

// Commands is a command buffer.
type Commands uintptr

func (d *Device) makeCommandPool() error {
	const resetEach = 0x2
	info := struct {
		header
		flags, queueFamilyIndex uint32
	}{header{sType: 39}, resetEach, uint32(d.physical.Family)}
	return createCommandPool.try(d.handle, uintptr(unsafe.Pointer(&info)), 0, uintptr(unsafe.Pointer(&d.pool)))
}

// NewCommands makes an empty one.
func (d *Device) NewCommands() (c Commands, err error) {
	info := struct {
		header
		commandPool               uintptr
		level, commandBufferCount uint32
	}{header{sType: 40}, d.pool, 0, 1}
	err = allocateCommandBuffers.try(d.handle, uintptr(unsafe.Pointer(&info)), uintptr(unsafe.Pointer(&c)))
	return c, err
}

// FreeCommands destroys commands that the queue has done with.
func (d *Device) FreeCommands(c Commands) {
	freeCommandBuffers.call(d.handle, d.pool, 1, uintptr(unsafe.Pointer(&c)))
}

// Use is how often commands will be submitted.
type Use uint32

// With Repeatedly, they may be queued again before they are done.
const (
	Once       Use = 0x1
	Repeatedly Use = 0x4
)

// Begin empties the commands.
func (c Commands) Begin(use Use) error {
	info := struct {
		header
		flags            Use
		pInheritanceInfo uintptr
	}{header: header{sType: 42}, flags: use}
	return beginCommandBuffer.try(uintptr(c), uintptr(unsafe.Pointer(&info)))
}

// End readies them to be submitted.
func (c Commands) End() error { return endCommandBuffer.try(uintptr(c)) }

// Stage is a set of the kinds of work that touch memory, as VkPipelineStageFlags.
type Stage uint32

// The stages. Each one's bits of VkAccessFlags are in access.
const (
	Shaders   Stage = 0x800
	Transfers Stage = 0x1000
	Host      Stage = 0x4000
)

func (s Stage) access() (reads, writes uint32) {
	for i, bit := range [...]uint32{0x20, 0x800, 0, 0x2000} {
		if s&(Shaders<<i) != 0 {
			reads, writes = reads|bit, writes|bit<<1
		}
	}
	return reads, writes
}

// Barrier makes later work in some stages wait for earlier work in others, and see what that wrote.
func (c Commands) Barrier(earlier, later Stage) {
	_, written := earlier.access()
	reads, writes := later.access()
	barrier := struct {
		header
		srcAccessMask, dstAccessMask uint32
	}{header{sType: 46}, written, reads | writes}
	cmdPipelineBarrier.call(uintptr(c), uintptr(earlier), uintptr(later), 0,
		1, uintptr(unsafe.Pointer(&barrier)), 0, 0, 0, 0)
}

// Copy copies one range to another of its size.
func (c Commands) Copy(to, from Range) {
	region := [...]uint64{from.offset, to.offset, from.size}
	cmdCopyBuffer.call(uintptr(c), from.buffer, to.buffer, 1, uintptr(unsafe.Pointer(&region)))
}

// Fill sets every word of a range.
func (c Commands) Fill(r Range, word uint32) {
	cmdFillBuffer.call(uintptr(c), r.buffer, uintptr(r.offset), uintptr(r.size), uintptr(word))
}

// Dispatch runs a grid of workgroups.
func (c Commands) Dispatch(
	p Pipeline, pool Bindings, buffers []Range, arguments *[MaxArguments]uint32, groups [3]int,
) error {
	const compute = 1
	set, err := pool.bind(p.layout, buffers)
	if err != nil {
		return err
	}
	cmdBindPipeline.call(uintptr(c), compute, p.handle)
	cmdBindDescriptorSets.call(uintptr(c), compute, p.layout.pipeline, 0, 1, uintptr(unsafe.Pointer(&set)), 0, 0)
	cmdPushConstants.call(uintptr(c), p.layout.pipeline, computeStage,
		0, 4*MaxArguments, uintptr(unsafe.Pointer(arguments)))
	cmdDispatch.call(uintptr(c), uintptr(groups[0]), uintptr(groups[1]), uintptr(groups[2]))
	return nil
}
