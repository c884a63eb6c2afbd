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

func TestTheBestGPUIsTheLargestOfTheFastestKind(t *testing.T) {
	gpus := []GPU{
		{Number: 0, Kind: Software, Memory: 9},
		{Number: 1, Kind: Integrated, Memory: 8},
		{Number: 2, Kind: Discrete, Memory: 2},
		{Number: 3, Kind: Discrete, Memory: 6},
		{Number: 4, Kind: Discrete, Memory: 7, Lacks: "something"},
	}
	for n, want := range []int{0, 1, 2, 3, 3} {
		if got := Best(gpus[:n+1]).Number; got != want {
			t.Errorf("of the first %d, it is %d", n+1, got)
		}
	}
}
