package vk

import (
	"errors"
	"sync"
	"sync/atomic"
	"unsafe"
)

var (
	createInstance                 = declare("vkCreateInstance")
	destroyInstance                = declare("vkDestroyInstance")
	getInstanceProcAddr            = declare("vkGetInstanceProcAddr")
	enumeratePhysicalDevices       = declare("vkEnumeratePhysicalDevices")
	getPhysicalDeviceProperties    = declare("vkGetPhysicalDeviceProperties")
	getPhysicalDeviceMemory        = declare("vkGetPhysicalDeviceMemoryProperties")
	getPhysicalDeviceQueueFamilies = declare("vkGetPhysicalDeviceQueueFamilyProperties")
)

// Instance is a connection to the machine's drivers.
type Instance struct {
	handle, messenger uintptr
	number            uintptr
	version           uint32
	validationError   atomic.Pointer[string]
}

// Validation is what Khronos's layer is to check, besides the use of the API.
type Validation uint32

// The values are VkValidationFeatureEnableEXT's, plus one. The layer does these one at a time.
const (
	NoValidation    Validation = 0
	Bounds          Validation = 1
	Synchronization Validation = 5
)

var (
	validated sync.Map // *Instance by number
	instances atomic.Uintptr
)

type callbackData struct {
	_              header
	_              uint32 // flags
	pMessageIDName *byte
	_              int32 // messageIdNumber
	pMessage       *byte
}

var onValidationMessage = sync.OnceValue(func() uintptr {
	return newCallback(func(_, _ uintptr, data *callbackData, number uintptr) uintptr {
		const ownSettings = "WARNING-Setting-Limit-Adjusted" // the layer says what it has turned on for its own use
		if i, ok := validated.Load(number); ok && goString(data.pMessageIDName) != ownSettings {
			i.(*Instance).validationError.CompareAndSwap(nil, new(goString(data.pMessageIDName)+": "+goString(data.pMessage)))
		}
		return 0
	})
})

// Versions of Vulkan.
const (
	Version10 = 1 << 22
	Version11 = 1<<22 | 1<<12
	version12 = 1<<22 | 2<<12
	Version13 = 1<<22 | 3<<12
)

// NewInstance loads the library if need be. One that knows only Vulkan 1.0 gives that version in any case.
func NewInstance(validation Validation, version uint32) (*Instance, error) {
	if err := load(); err != nil {
		return nil, err
	}
	type applicationInfo struct {
		_                header // whose sType is 0
		pApplicationName *byte
		_                [5]uint32 // its version, and the engine's name and version
		apiVersion       uint32
	}
	info := struct {
		header
		flags                   uint32
		pApplicationInfo        *applicationInfo
		enabledLayerCount       uint32
		ppEnabledLayerNames     **byte
		enabledExtensionCount   uint32
		ppEnabledExtensionNames *[2]*byte
	}{
		header:           header{sType: 1},
		pApplicationInfo: &applicationInfo{pApplicationName: cString("Surefoot"), apiVersion: version},
	}
	if validation != NoValidation {
		info.pApplicationInfo.apiVersion = max(version, Version11) // the layer needs 1.1 to check bounds
		info.enabledLayerCount = 1
		info.ppEnabledLayerNames = new(cString("VK_LAYER_KHRONOS_validation"))
		info.enabledExtensionCount = 2
		info.ppEnabledExtensionNames = &[2]*byte{cString("VK_EXT_debug_utils"), cString("VK_EXT_validation_features")}
		info.pNext = unsafe.Pointer(&struct {
			header
			enabledCount  uint32
			pEnabled      *Validation
			disabledCount uint32
			pDisabled     *uint32
		}{header: header{sType: 1000247000}, enabledCount: 1, pEnabled: new(validation - 1)})
	}
	i := &Instance{version: version}
	err := createInstance.try(uintptr(unsafe.Pointer(&info)), 0, uintptr(unsafe.Pointer(&i.handle)))
	if errors.Is(err, IncompatibleDriver) && version > Version10 {
		return NewInstance(validation, Version10)
	} else if err != nil || validation == NoValidation {
		return i, err
	}
	if err := i.listen(); err != nil {
		i.Destroy()
		return nil, err
	}
	return i, nil
}

func (i *Instance) extension(name string) *function {
	return &function{name, getInstanceProcAddr.call(i.handle, uintptr(unsafe.Pointer(cString(name))))}
}

func (i *Instance) listen() error {
	const warningsAndErrors, validationAndPerformance = 0x1100, 0x6
	i.number = instances.Add(1)
	validated.Store(i.number, i)
	info := struct {
		header
		flags, messageSeverity, messageType uint32
		pfnUserCallback, pUserData          uintptr
	}{header{sType: 1000128004}, 0, warningsAndErrors, validationAndPerformance, onValidationMessage(), i.number}
	create := i.extension("vkCreateDebugUtilsMessengerEXT")
	return create.try(i.handle, uintptr(unsafe.Pointer(&info)), 0, uintptr(unsafe.Pointer(&i.messenger)))
}

// ValidationError is the first message from the validation layer, or nil.
func (i *Instance) ValidationError() error {
	if message := i.validationError.Load(); message != nil {
		return errors.New(*message)
	}
	return nil
}

// Destroy follows that of its devices.
func (i *Instance) Destroy() {
	if i.messenger != 0 {
		i.extension("vkDestroyDebugUtilsMessengerEXT").call(i.handle, i.messenger, 0)
	}
	destroyInstance.call(i.handle, 0)
	validated.Delete(i.number)
}

// PhysicalDevice is a GPU, as its driver describes it.
type PhysicalDevice struct {
	handle uintptr
	Name   string
	Driver Driver
	// Type is a VkPhysicalDeviceType.
	Type, APIVersion uint32
	// The limits of the same names.
	MaxStorageBufferRange, MaxPerStageDescriptorStorageBuffers uint32
	MaxComputeSharedMemorySize, MaxComputeWorkGroupInvocations uint32
	// Family is that of the queue to use, or -1 if none computes.
	Family int

	queueCount uint32          // in that family
	version    uint32          // that both it and its instance have
	offers     map[string]bool // its extensions
	memory     struct {
		typeCount uint32
		types     [32]struct{ propertyFlags, heapIndex uint32 }
		heapCount uint32
		heaps     [16]struct {
			size  uint64
			flags uint32
		}
	}
}

// Devices lists them in the drivers' order.
func (i *Instance) Devices() ([]*PhysicalDevice, error) {
	var handles [64]uintptr
	count := uint32(len(handles))
	err := enumeratePhysicalDevices.try(i.handle, uintptr(unsafe.Pointer(&count)), uintptr(unsafe.Pointer(&handles)))
	if err != nil {
		return nil, err
	}
	var devices []*PhysicalDevice
	for _, handle := range handles[:count] {
		var properties struct {
			_                                                         [0]uint64
			apiVersion, driverVersion, vendorID, deviceID, deviceType uint32
			deviceName                                                [256]byte
			_                                                         [20]byte
			limits                                                    [132]uint32
		}
		getPhysicalDeviceProperties.call(handle, uintptr(unsafe.Pointer(&properties)))
		limits := &properties.limits
		d := &PhysicalDevice{
			handle:                              handle,
			Name:                                goString(&properties.deviceName[0]),
			Type:                                properties.deviceType,
			APIVersion:                          properties.apiVersion,
			MaxStorageBufferRange:               limits[7],
			MaxPerStageDescriptorStorageBuffers: limits[19],
			MaxComputeSharedMemorySize:          limits[54],
			MaxComputeWorkGroupInvocations:      limits[58],
			version:                             min(i.version, properties.apiVersion),
		}
		d.Family, d.queueCount = computeFamily(handle)
		d.offers = d.extensions()
		d.Driver = i.driverOf(d)
		getPhysicalDeviceMemory.call(handle, uintptr(unsafe.Pointer(&d.memory)))
		devices = append(devices, d)
	}
	return devices, nil
}

// computeFamily prefers queues that cannot draw, whose work a GPU can run beside a game's.
func computeFamily(device uintptr) (family int, queues uint32) {
	const graphics, compute = 1, 2
	var families [32]struct {
		queueFlags, queueCount uint32
		_                      [4]uint32
	}
	count, best := uint32(len(families)), -1
	getPhysicalDeviceQueueFamilies.call(device, uintptr(unsafe.Pointer(&count)), uintptr(unsafe.Pointer(&families)))
	for i, f := range families[:count] {
		if f.queueFlags&compute != 0 && (best < 0 || families[best].queueFlags&graphics > f.queueFlags&graphics) {
			best, queues = i, f.queueCount
		}
	}
	return best, queues
}

// Memory is the size of the GPU's own largest heap.
func (p *PhysicalDevice) Memory() (bytes uint64) {
	for _, heap := range p.memory.heaps[:p.memory.heapCount] {
		if heap.flags&1 != 0 {
			bytes = max(bytes, heap.size)
		}
	}
	return bytes
}
