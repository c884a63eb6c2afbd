package vk

import (
	"errors"
	"sync"
	"sync/atomic"
	"unsafe"
)

var (
	createDevice   = declare("vkCreateDevice")
	destroyDevice  = declare("vkDestroyDevice")
	getDeviceQueue = declare("vkGetDeviceQueue")
)

// logical is a VkDevice, which lasts until the last of its users is destroyed.
type logical struct {
	physical *PhysicalDevice
	handle   uintptr
	users    atomic.Int32
	// The second queue is the more urgent. They are one and the same if the GPU has no more.
	queues [2]*queue
	// LowPriority means that the driver lets other programs' work go first.
	LowPriority bool
}

// queue is locked for each call, since two users may share it.
type queue struct {
	sync.Mutex
	handle uintptr
}

// Open asks for no feature, but those of cooperative matrices if they are wanted.
// It takes the low global priority if the driver has that, and permits it.
func (p *PhysicalDevice) Open(matrices bool) (*Device, error) {
	priority := p.priorityExtension()
	l, err := p.create(matrices, priority)
	if priority != "" && (errors.Is(err, NotPermitted) || errors.Is(err, InitializationFailed)) {
		l, err = p.create(matrices, "")
	}
	if err != nil {
		return nil, err
	}
	return l.newUser(l.queues[0])
}

// Share gives another user of the same GPU, whose work goes ahead of this one's where the GPU has a queue for it.
// Either may use the other's buffers, once the work that last wrote to them has been waited for.
func (d *Device) Share() (*Device, error) { return d.newUser(d.queues[1]) }

func (l *logical) newUser(q *queue) (*Device, error) {
	l.users.Add(1)
	d := &Device{logical: l, queue: q, layouts: map[int]layout{}}
	if err := d.makeCommandPool(); err != nil {
		d.Destroy()
		return nil, err
	}
	return d, nil
}

func (l *logical) release() {
	if l.users.Add(-1) == 0 {
		destroyDevice.call(l.handle, 0)
	}
}

// priorityExtension names one that ranks a queue against other processes' queues, or is empty.
func (p *PhysicalDevice) priorityExtension() string {
	const older, newer = "VK_EXT_global_priority", "VK_KHR_global_priority"
	switch {
	case p.offers[newer] && p.version >= Version11:
		return newer
	case p.offers[older]:
		return older
	}
	return ""
}

func (p *PhysicalDevice) create(matrices bool, priorityExtension string) (*logical, error) {
	queues := &struct {
		header
		flags, queueFamilyIndex, queueCount uint32
		pQueuePriorities                    *[2]float32
	}{header{sType: 2}, 0, uint32(p.Family), min(p.queueCount, 2), &[2]float32{0, 1}}
	info := struct {
		header
		flags, queueCreateInfoCount uint32
		pQueueCreateInfos           unsafe.Pointer
		_                           [2]uintptr // layers
		enabledExtensionCount       uint32
		ppEnabledExtensionNames     **byte
		pEnabledFeatures            uintptr
	}{header: header{sType: 3}, queueCreateInfoCount: 1, pQueueCreateInfos: unsafe.Pointer(queues)}
	var extensions []*byte
	if matrices {
		info.pNext = unsafe.Pointer(matrixFeatures())
		extensions = append(extensions, cString(matrixExtension))
	}
	if priorityExtension != "" {
		const low = 128
		queues.pNext = unsafe.Pointer(&struct {
			header
			globalPriority uint32
		}{header{sType: 1000174000}, low})
		extensions = append(extensions, cString(priorityExtension))
	}
	info.enabledExtensionCount = uint32(len(extensions))
	info.ppEnabledExtensionNames = unsafe.SliceData(extensions)

	l := &logical{physical: p, LowPriority: priorityExtension != ""}
	err := createDevice.try(p.handle, uintptr(unsafe.Pointer(&info)), 0, uintptr(unsafe.Pointer(&l.handle)))
	if err != nil {
		return nil, err
	}
	l.queues[0] = l.findQueue(0)
	l.queues[1] = l.queues[0]
	if queues.queueCount > 1 {
		l.queues[1] = l.findQueue(1)
	}
	return l, nil
}

func (l *logical) findQueue(index uintptr) *queue {
	q := &queue{}
	getDeviceQueue.call(l.handle, uintptr(l.physical.Family), index, uintptr(unsafe.Pointer(&q.handle)))
	return q
}
