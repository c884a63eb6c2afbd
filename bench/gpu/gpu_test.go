package gpu

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/internal/compute/vulkan"
	"github.com/surefoot-rl/surefoot/internal/store/rundir"
	"github.com/surefoot-rl/surefoot/internal/testutil"
	testgpu "github.com/surefoot-rl/surefoot/internal/testutil/gpu"
)

// TestMain also plays the program that does a job, and two that go wrong.
func TestMain(m *testing.M) {
	switch os.Args[min(1, len(os.Args)-1)] {
	case "gpu":
		if err := Main(os.Stdout, "", os.Args[2:]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
	case "hang":
		time.Sleep(time.Hour)
	case "crash":
		fmt.Println("a driver's warning\n" + `{"name": "first", "value": 2}`)
		fmt.Fprintln(os.Stderr, "its last words")
		os.Exit(7)
	default:
		m.Run()
	}
}

func TestAJobThatHangsOrCrashesCostsOnlyItsOwnFigures(t *testing.T) {
	got, err := read(exec.Command(os.Args[0], "hang"), time.Now().Add(50*time.Millisecond))
	if len(got) > 0 || err != nil {
		t.Errorf("one that hangs gives %v, %v", got, err)
	}
	got, err = read(exec.Command(os.Args[0], "crash"), time.Now().Add(time.Hour))
	if got["first"].Value != 2 || len(got) != 1 || !strings.Contains(fmt.Sprint(err), "its last words") {
		t.Errorf("one that crashes gives %v, %v", got, err)
	}
}

func TestNoJobMayRunPastItsPart(t *testing.T) {
	s := &schedule{end: time.Now().Add(time.Hour), jobs: 3}
	first, second, last, extra := s.next(), s.next(), s.next(), s.next()
	if !first.Before(second) || !second.Before(last) || last.After(s.end) || extra.After(s.end) {
		t.Errorf("the deadlines are %v, %v, %v and %v, of %v", first, second, last, extra, s.end)
	}
}

func TestARateLeavesOutSettingUp(t *testing.T) {
	lines := []rundir.Line{{Steps: 100, Seconds: 5}, {Steps: 200, Seconds: 9}, {Steps: 300, Seconds: 9.5}}
	if rate, _ := steadyRate(lines, false); rate != 200 {
		t.Errorf("it is %v", rate)
	}
	if rate, _ := steadyRate(lines[:2], false); rate != 0 {
		t.Errorf("too few updates give %v", rate)
	}
}

func TestOnlyAGPUsFigureIsHeldToATarget(t *testing.T) {
	for _, c := range []struct {
		kind   vulkan.Kind
		shrink int
		got    float64
		want   string
	}{
		{vulkan.Discrete, 1, 3.5, "| 3.5 | met |"},
		{vulkan.Discrete, 1, 2.5, "| 2.5 | **missed** |"},
		{vulkan.Discrete, 1, 0, "| - | not measured |"},
		{vulkan.Discrete, 2, 3.5, "| 3.5 | not comparable |"},
		{vulkan.Software, 1, 3.5, "| - | no GPU |"},
	} {
		var out strings.Builder
		b := &bench{out: &out, card: &vulkan.GPU{Kind: c.kind}, options: options{shrink: c.shrink}}
		b.held("speed", "%.1f", c.got, 3, true)
		b.printTargets()
		warned := strings.Contains(out.String(), "No figure below is a GPU's")
		if !strings.Contains(out.String(), c.want) || warned != (c.kind == vulkan.Software) || b.failed {
			t.Errorf("%+v gives:%s", c, &out)
		}
	}
}

func TestAWrongResultFailsTheReport(t *testing.T) {
	operations := []operation{{name: "a"}, {name: "b"}}
	for want, got := range map[string]readings{
		"met":              {"a": {Value: 1e-6}, "b": {}},
		"not all measured": {"a": {Value: 1e-6}},
		"**FAILED**":       {"b": {Value: 1e-3}},
	} {
		b := &bench{out: &strings.Builder{}}
		b.judgeOperations("float32", operations, got, singleTolerance)
		if b.targets[0].verdict != want || b.failed != (want == "**FAILED**") {
			t.Errorf("%v gives %v", got, b.targets)
		}
	}
}

func TestAScoreCountsOnlyForTheDeviceThatLearnedAndActed(t *testing.T) {
	for ranOn, r := range map[string]surefoot.Result{
		"cpu": {}, "both": {GPU: "a card"}, "vulkan:0": {GPU: "a card", ActsOnGPU: true},
	} {
		for _, device := range []string{"cpu", "vulkan:0"} {
			if err := checkPlace(r, device); (err == nil) != (device == ranOn) {
				t.Errorf("a run on %s, with device=%s, gives %v", ranOn, device, err)
			}
		}
	}
}

func TestItChecksEveryOperation(t *testing.T) {
	testutil.Slow(t)
	testgpu.Require(t)
	var out strings.Builder
	err := Main(&out, "", []string{"-limit", "30m", "-shrink", "200", "operations"})
	if err != nil || strings.Count(out.String(), "| met |") < 2 || strings.Contains(out.String(), "not all") {
		t.Errorf("%v\n%s", err, &out)
	}
}
