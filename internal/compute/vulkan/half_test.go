package vulkan

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/vulkan/vk"
	"github.com/surefoot-rl/surefoot/internal/testutil"
)

func TestMatricesMustBeRightAndFaster(t *testing.T) {
	for _, c := range []struct {
		failure     error
		miss, share float64
		want        string
	}{
		{nil, 5e-4, 0.4, "<nil>"},
		{nil, 0.1, 0.4, "wrong results"},
		{nil, math.NaN(), 0.4, "wrong results"},
		{nil, 5e-4, 1.3, "130% of float32's time"},
		{vk.DeviceLost, 0, 0, "VK_ERROR_DEVICE_LOST"},
	} {
		if got := fmt.Sprint(judgeMatrices(c.failure, c.miss, c.share)); !strings.Contains(got, c.want) {
			t.Errorf("%+v gives %s", c, got)
		}
	}
}

func TestAGPUThatOnlyClaimsMatricesWorksInFloat32(t *testing.T) {
	open(t, "")
	gpus, _ := GPUs()
	claimed := Best(gpus)
	claimed.Half = true
	sabotage(t, func(call string) vk.Result {
		return map[string]vk.Result{"vkCreateComputePipelines": vk.DeviceLost}[call]
	})
	d, err := Open(claimed, Options{Half: HalfIfFaster})
	must(t, err)
	if d.half() || d.WhyNotHalf() == nil || d.Err() != nil {
		t.Errorf("the reason is %v, and the failure %v", d.WhyNotHalf(), d.Err())
	}
	must(t, d.Close())
}

func TestTheTrialOfMatricesTakesEveryFormAndTile(t *testing.T) {
	testutil.Heavy(t)
	d := open(t, "")
	if miss := d.halfError(); miss != 0 || d.Err() != nil {
		t.Errorf("float32 is %v from itself, and the failure is %v", miss, d.Err())
	}
	for _, tile := range []tile{largeTile, mediumTile} {
		for _, form := range []form{straight, bTransposed, overRows} {
			if _, used := d.pipelines[shader{"product", tile, form, fromMatrix}]; !used {
				t.Errorf("it has not used tile %v in form %d", tile, form)
			}
		}
	}
	for i, result := range d.newTrialLayers(20, 3).results() {
		if compute.Distance(make([]float32, len(result)), result) != 1 {
			t.Errorf("result %d is empty, or not finite", i)
		}
	}
}

func TestHalfPrecisionThatIsWrongFailsItsTrial(t *testing.T) {
	d := openWith(t, "", Options{Half: HalfIfRight})
	if !d.half() {
		t.Skip("this driver has no cooperative matrices")
	}
	d.fullGPU = 1
	miss, share := d.halfError(), d.halfTimeShare(64, 128)
	t.Logf("it is off by %.1e, and takes %.2f of the time", miss, share)
	if !(1e-5 < miss && miss < maxHalfError/3 && share > 0) {
		t.Error("that is not what float16 gives")
	}
	d.forgetRecordings()
	clear(d.pipelines)
	d.matrices.Lanes *= 2 // as if the driver had misreported its subgroups
	if err := d.tryMatrices(false); err == nil || errors.Is(err, errNoMatrices) {
		t.Errorf("the trial gives %v", err)
	}
}
