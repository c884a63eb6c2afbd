package vulkan

import (
	"errors"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/vulkan/vk"
)

func TestABufferBeginsAsZerosAndKeepsWhatIsWritten(t *testing.T) {
	d := open(t, "sync")
	want := make([]uint32, (framesAhead+1)*sendingWords+7)
	b := d.Uint32s(len(want))
	if !slices.Equal(compute.Contents(b), want) {
		t.Error("a new buffer is not all zeros")
	}
	for i := range want {
		want[i] = uint32(i)
	}
	b.Write(0, want)
	b.Write(5, []uint32{9, 9})
	want[5], want[6] = 9, 9
	if !slices.Equal(compute.Contents(b), want) {
		t.Error("other values came back")
	}
}

func TestAnUnreachableBufferIsFreed(t *testing.T) {
	d := open(t, "sync")
	for range 50 {
		d.Floats(1000)
	}
	for began := time.Now(); len(d.allocated) > 10; d.Floats(1) {
		runtime.GC()
		if time.Since(began) > time.Minute {
			t.Fatalf("%d buffers are still held", len(d.allocated))
		}
	}
}

func TestActingIsRefusedByName(t *testing.T) {
	_, err := open(t, "").Compile(&compute.Program{Rows: []compute.RowOp{compute.Sample{}}})
	if err == nil || !strings.Contains(err.Error(), "compute.Sample") {
		t.Errorf("the error is %v", err)
	}
}

func TestTheValidationLayerIsHeard(t *testing.T) {
	open(t, "sync")
	gpus, _ := GPUs()
	d, err := Open(Best(gpus), Options{})
	must(t, err)
	b := d.Floats(1)
	d.next().transfers.Fill(storageOf(b).Range(0, 1), 1) // with no barrier after the zeros
	if err := d.Close(); err == nil || !strings.Contains(err.Error(), "SYNC-HAZARD") {
		t.Errorf("a hazard gives %v", err)
	}
}

func TestTheValidationLayerSeesWhatShadersTouch(t *testing.T) {
	open(t, "sync")
	gpus, _ := GPUs()
	d, err := Open(Best(gpus), Options{})
	must(t, err)
	between := d.Floats(1)
	p, err := d.plan(&compute.Program{Updates: []compute.UpdateOp{
		compute.Polyak{To: between, From: d.Floats(1)},
		compute.Polyak{To: d.Floats(1), From: between},
	}}, 1)
	must(t, err)
	p.updates[1].level = p.updates[0].level // so that no barrier parts them
	d.record(recordingKey{}, p)
	if err := d.Close(); err == nil || !strings.Contains(err.Error(), "SYNC-HAZARD") {
		t.Errorf("a hazard gives %v", err)
	}
}

func TestABufferPastTheDriversLimitIsTooLittleMemory(t *testing.T) {
	d := open(t, "sync")
	d.Floats(d.maxBufferWords + 1)
	if !errors.Is(d.Err(), ErrMemory) {
		t.Errorf("the error is %v", d.Err())
	}
}

func TestAGPUThatOnlyClaimsToWorkHasFailed(t *testing.T) {
	d := open(t, "")
	b, got := d.Floats(1), []float32{7}
	sabotage(t, func(call string) vk.Result {
		return map[string]vk.Result{"vkQueueSubmit": vk.Dropped, "vkWaitForFences": vk.Dropped}[call]
	})
	b.Read(0, got)
	if d.Err() == nil || got[0] != 7 {
		t.Errorf("it read %v, and the error is %v", got, d.Err())
	}
}

func TestAGPUThatNeverAnswersHasFailed(t *testing.T) {
	d, beats := open(t, ""), 0
	d.beat = func() { beats++ }
	sabotage(t, func(call string) vk.Result { return map[string]vk.Result{"vkWaitForFences": vk.Timeout}[call] })
	compute.Contents(d.Floats(1))
	if d.Err() == nil || !strings.Contains(d.Err().Error(), "did not answer") || beats < 100 {
		t.Errorf("after %d beats, the error is %v", beats, d.Err())
	}
}

func TestADeviceTakesWhatAnotherOnItsGPUHolds(t *testing.T) {
	d := open(t, "sync")
	other, err := d.Share()
	must(t, err)
	held, b := other.Uint32s(4), d.Uint32s(8)
	held.Write(0, []uint32{11, 12, 13, 14})
	compute.Contents(held)
	copies := []compute.Copy{{To: 2, From: 2, Len: 2}, {To: 5, From: 0, Len: 1}}
	compute.WriteReusing(b, 1, []uint32{1, 2, 3, 4, 5, 6}, held, copies)
	if got := compute.Contents(b); !slices.Equal(got, []uint32{0, 1, 13, 14, 4, 11, 6, 0}) {
		t.Errorf("it holds %v", got)
	}
	must(t, d.Close())
	if got := compute.Contents(held); got[3] != 14 {
		t.Errorf("once the first is closed, the other holds %v", got)
	}
	must(t, other.Close())
}
