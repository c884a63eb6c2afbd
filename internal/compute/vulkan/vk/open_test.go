package vk

import (
	"errors"
	"testing"
)

func TestThePriorityExtensionIsOneThatTheVersionAllows(t *testing.T) {
	const older, newer = "VK_EXT_global_priority", "VK_KHR_global_priority"
	for _, c := range []struct {
		version uint32
		offers  map[string]bool
		want    string
	}{
		{Version11, nil, ""},
		{Version11, map[string]bool{older: true, newer: true}, newer},
		{Version10, map[string]bool{older: true, newer: true}, older},
		{Version10, map[string]bool{newer: true}, ""},
	} {
		if got := (&PhysicalDevice{version: c.version, offers: c.offers}).priorityExtension(); got != c.want {
			t.Errorf("%+v gives %q", c, got)
		}
	}
}

func TestAPriorityThatIsRefusedIsDoneWithout(t *testing.T) {
	instance, err := NewInstance(NoValidation, Version11)
	if err != nil {
		t.Skip(err)
	}
	defer instance.Destroy()
	devices, _ := instance.Devices()
	if len(devices) == 0 {
		t.Skip("no driver found a GPU")
	}
	p := devices[0]
	p.offers = map[string]bool{"VK_EXT_global_priority": true}
	defer Sabotage.Store(nil)
	for refusal, opens := range map[Result]bool{NotPermitted: true, InitializationFailed: true, DeviceLost: false} {
		first := refusal
		Sabotage.Store(new(func(string) (result Result) {
			result, first = first, Success
			return result
		}))
		d, err := p.Open(false)
		if opens != (err == nil) || opens && d.LowPriority || !opens && !errors.Is(err, refusal) {
			t.Fatalf("after %v, the error is %v", refusal, err)
		}
		if opens {
			d.Destroy()
		}
	}
}
