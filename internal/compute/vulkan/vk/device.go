package vk

import (
	"errors"
	"time"
	"unsafe"
)

var (
	queueWaitIdle = declare("vkQueueWaitIdle")
	queueSubmit   = declare("vkQueueSubmit")
	createFence   = declare("vkCreateFence")
	destroyFence  = declare("vkDestroyFence")
	resetFences   = declare("vkResetFences")
	waitForFences = declare("vkWaitForFences")

	createBuffer                = declare("vkCreateBuffer")
	destroyBuffer               = declare("vkDestroyBuffer")
	getBufferMemoryRequirements = declare("vkGetBufferMemoryRequirements")
	allocateMemory              = declare("vkAllocateMemory")
	freeMemory                  = declare("vkFreeMemory")
	bindBufferMemory            = declare("vkBindBufferMemory")
	mapMemory                   = declare("vkMapMemory")
)

// Device is one user of a GPU, with one queue. It serves one goroutine at a time.
type Device struct {
	*logical
	queue     *queue
	pool      uintptr
	layouts   map[int]layout // by the number of buffers
	pipelines []uintptr
	fences    []Fence
}

// Idle waits for all that has been submitted, or for the device to be lost.
func (d *Device) Idle() {
	d.queue.Lock()
	defer d.queue.Unlock()
	queueWaitIdle.call(d.queue.handle)
}

// Destroy also destroys its pipelines, fences and commands. Its buffers and pools of bindings must be gone.
func (d *Device) Destroy() {
	for _, pipeline := range d.pipelines {
		destroyPipeline.call(d.handle, pipeline, 0)
	}
	for _, l := range d.layouts {
		destroyPipelineLayout.call(d.handle, l.pipeline, 0)
		destroyDescriptorSetLayout.call(d.handle, l.set, 0)
	}
	for _, fence := range d.fences {
		destroyFence.call(d.handle, uintptr(fence), 0)
	}
	destroyCommandPool.call(d.handle, d.pool, 0)
	d.release()
}

// Fence tells when a submission is done.
type Fence uintptr

// NewFence makes one that lasts as long as the device.
func (d *Device) NewFence() (fence Fence, err error) {
	info := struct {
		header
		flags uint32
	}{header: header{sType: 8}}
	if err = createFence.try(d.handle, uintptr(unsafe.Pointer(&info)), 0, uintptr(unsafe.Pointer(&fence))); err == nil {
		d.fences = append(d.fences, fence)
	}
	return fence, err
}

// Submit queues commands.
func (d *Device) Submit(commands []Commands, done Fence) error {
	info := struct {
		header
		_                  [3]uintptr // semaphores to wait for
		commandBufferCount uint32
		pCommandBuffers    *Commands
		_                  [2]uintptr // and to signal
	}{header: header{sType: 4}, commandBufferCount: uint32(len(commands)), pCommandBuffers: &commands[0]}
	d.queue.Lock()
	defer d.queue.Unlock()
	return queueSubmit.try(d.queue.handle, 1, uintptr(unsafe.Pointer(&info)), uintptr(done))
}

// Await readies a fence for another submission, or gives [Timeout].
func (d *Device) Await(fence Fence, timeout time.Duration) error {
	if err := waitForFences.try(d.handle, 1, uintptr(unsafe.Pointer(&fence)), 1, uintptr(timeout)); err != nil {
		return err
	}
	return resetFences.try(d.handle, 1, uintptr(unsafe.Pointer(&fence)))
}

// Place is where a buffer lives, as the VkMemoryPropertyFlags that suit it best.
type Place uint32

// The places. The CPU reads slowly from memory that it does not cache.
const (
	OnDevice    Place = 0x1
	ForSending  Place = 0x6
	ForFetching Place = 0xe
)

// Buffer is an array of 32-bit words with memory of its own.
type Buffer struct {
	handle, memory uintptr
	Len            int
	// Mapped is the contents, unless it is OnDevice.
	Mapped []uint32
}

// NewBuffer leaves the contents undefined.
func (d *Device) NewBuffer(words int, place Place) (b Buffer, err error) {
	const transfersAndStorage = 0x23
	info := struct {
		header
		flags              uint32
		size               uint64
		usage, sharingMode uint32
		_                  [2]uintptr // queue families
	}{header: header{sType: 12}, size: 4 * uint64(words), usage: transfersAndStorage}
	err = createBuffer.try(d.handle, uintptr(unsafe.Pointer(&info)), 0, uintptr(unsafe.Pointer(&b.handle)))
	if err != nil {
		return Buffer{}, err
	}
	if err = d.allocate(&b, place); err == nil && place != OnDevice {
		var first *uint32
		err = mapMemory.try(d.handle, b.memory, 0, uintptr(info.size), 0, uintptr(unsafe.Pointer(&first)))
		if err == nil {
			b.Mapped = unsafe.Slice(first, words)
		}
	}
	if err != nil {
		d.Free(b)
		return Buffer{}, err
	}
	b.Len = words
	return b, nil
}

func (d *Device) allocate(b *Buffer, place Place) error {
	var needs struct {
		size, alignment uint64
		memoryTypeBits  uint32
	}
	getBufferMemoryRequirements.call(d.handle, b.handle, uintptr(unsafe.Pointer(&needs)))
	const cached = 0x8
	for _, wanted := range []uint32{uint32(place), uint32(place) &^ cached} {
		for i, t := range d.physical.memory.types[:d.physical.memory.typeCount] {
			if needs.memoryTypeBits>>i&1 == 0 || t.propertyFlags&wanted != wanted {
				continue
			}
			info := struct {
				header
				allocationSize  uint64
				memoryTypeIndex uint32
			}{header{sType: 5}, needs.size, uint32(i)}
			var memory uintptr
			err := allocateMemory.try(d.handle, uintptr(unsafe.Pointer(&info)), 0, uintptr(unsafe.Pointer(&memory)))
			if err != nil {
				return err
			}
			b.memory = memory
			return bindBufferMemory.try(d.handle, b.handle, b.memory, 0)
		}
	}
	return errors.New("the driver offers no memory for a buffer")
}

// Free destroys a buffer that the queue has done with.
func (d *Device) Free(b Buffer) {
	destroyBuffer.call(d.handle, b.handle, 0)
	freeMemory.call(d.handle, b.memory, 0)
}
