package vk

import "unsafe"

var enumerateDeviceExtensions = declare("vkEnumerateDeviceExtensionProperties")

// Driver is the software behind a physical device. It is zero if that is too old to say.
type Driver struct {
	// ID is a VkDriverId.
	ID         uint32
	Name, Info string
}

// extensions gives the names of those that the device offers.
func (p *PhysicalDevice) extensions() map[string]bool {
	type extension struct {
		extensionName [256]byte
		specVersion   uint32
	}
	var count uint32
	if enumerateDeviceExtensions.try(p.handle, 0, uintptr(unsafe.Pointer(&count)), 0) != nil || count == 0 {
		return nil
	}
	all := make([]extension, count)
	err := enumerateDeviceExtensions.try(p.handle, 0, uintptr(unsafe.Pointer(&count)), uintptr(unsafe.Pointer(&all[0])))
	if err != nil {
		return nil
	}
	names := map[string]bool{}
	for i := range all[:count] {
		names[goString(&all[i].extensionName[0])] = true
	}
	return names
}

// readProperties fills one of the structures that extend VkPhysicalDeviceProperties2. It needs Vulkan 1.1.
func (i *Instance) readProperties(p *PhysicalDevice, into unsafe.Pointer) {
	properties := struct {
		header
		_ [103]uint64
	}{header: header{1000059001, into}}
	i.extension("vkGetPhysicalDeviceProperties2").call(p.handle, uintptr(unsafe.Pointer(&properties)))
}

func (i *Instance) driverOf(p *PhysicalDevice) Driver {
	if p.version < Version11 || p.version < version12 && !p.offers["VK_KHR_driver_properties"] {
		return Driver{}
	}
	driver := &struct {
		header
		driverID               uint32
		driverName, driverInfo [256]byte
		_                      [4]byte // conformanceVersion
	}{header: header{sType: 1000196000}}
	i.readProperties(p, unsafe.Pointer(driver))
	return Driver{driver.driverID, goString(&driver.driverName[0]), goString(&driver.driverInfo[0])}
}
