package policy_test

import (
	"bytes"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot/internal/lib/safetensors"
	"github.com/surefoot-rl/surefoot/internal/testutil"
	"github.com/surefoot-rl/surefoot/policy"
)

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one with %q", err, text)
	}
}

func TestLoadsAFolderAndNamesItsGroups(t *testing.T) {
	run := t.TempDir()
	_, err := policy.Load(run)
	wantError(t, err, "policy.safetensors")
	if err := os.WriteFile(filepath.Join(run, "policy.safetensors"), read(t, fixture), 0o666); err != nil {
		t.Fatal(err)
	}
	p, err := policy.Load(run)
	if err != nil {
		t.Fatal(err)
	}
	if groups := p.Groups(); len(groups) != 3 || groups[0].Name != "pilot" || len(groups[0].Action) != 5 {
		t.Errorf("the groups are %+v", groups)
	}
	for _, name := range []string{"", "pilots"} {
		_, err = p.Actor(name)
		wantError(t, err, `the groups are ["pilot" "player" "linear"]`)
	}
}

func TestRefusesFilesThatItCannotTrust(t *testing.T) {
	good := read(t, fixture)
	flipped := slices.Clone(good)
	flipped[len(flipped)-5] ^= 1
	empty := func(kind string, version int) []byte {
		var file bytes.Buffer
		if err := safetensors.New(kind, version).Write(&file); err != nil {
			t.Fatal(err)
		}
		return file.Bytes()
	}
	for _, c := range []struct {
		file []byte
		want string
	}{
		{nil, "damaged"},
		{good[:100], "damaged"},
		{good[:len(good)-4], "checksum"},
		{flipped, "checksum"},
		{empty("checkpoint", 1), "not a policy"},
		{empty("policy", 99), "use a newer Surefoot"},
	} {
		_, err := policy.Parse(c.file)
		wantError(t, err, c.want)
	}
}

func TestNamesBadInputAndGoesOn(t *testing.T) {
	a, c := actor(t, "pilot"), cases(t, "pilot")[0]
	before := act(t, a, c.Obs, c.Mask)
	with := func(i int, v float64) []float32 {
		obs := slices.Clone(c.Obs)
		obs[i] = float32(v)
		return obs
	}
	noGear := slices.Repeat([]bool{true}, len(c.Mask))
	clear(noGear[:4])
	for _, bad := range []struct {
		obs  []float32
		mask []bool
		want string
	}{
		{c.Obs[1:], nil, "the observation has 9 values"},
		{c.Obs, c.Mask[1:], "the mask 12"},
		{with(2, math.NaN()), nil, "speed[2] is NaN"},
		{with(0, math.Inf(-1)), nil, "speed[0] is -Inf"},
		{with(4, 4), nil, "radar.0[0,1] is 4, but its categories are the whole numbers from 0 to 3"},
		{with(9, 0.5), nil, "mode is 0.5, but its categories"},
		{c.Obs, noGear, "forbids every choice of gear"},
	} {
		_, err := a.Act(bad.obs, bad.mask)
		wantError(t, err, bad.want)
	}
	if after := act(t, a, c.Obs, c.Mask); !slices.Equal(before, after) {
		t.Errorf("the action was %v before the errors, and %v after", before, after)
	}
}

func TestNoiseKeepsToTheMaskAndTheBounds(t *testing.T) {
	a, c := actor(t, "pilot"), cases(t, "pilot")[0]
	if err := a.SetNoise(100, 1); err != nil {
		t.Fatal(err)
	}
	mask := slices.Repeat([]bool{true}, len(c.Mask))
	mask[0], mask[2] = false, false // gears go from -1 to 2
	gears := map[float32]bool{}
	for range 500 {
		action := act(t, a, c.Obs, mask)
		gears[action[2]] = true
		if action[0] < -2 || action[0] > 2 || action[1] < 0 || action[1] > 10 {
			t.Fatalf("the stick is out of bounds in %v", action)
		}
	}
	if len(gears) != 2 || !gears[0] || !gears[2] {
		t.Errorf("the gears were %v, and the mask allows 0 and 2", gears)
	}
}

func TestNoiseFollowsItsSeed(t *testing.T) {
	a, c := actor(t, "pilot"), cases(t, "pilot")[0]
	play := func(noise float64, seed uint64) (actions []float32) {
		if err := a.SetNoise(noise, seed); err != nil {
			t.Fatal(err)
		}
		for range 20 {
			actions = append(actions, act(t, a, c.Obs, nil)...)
		}
		return actions
	}
	if !slices.Equal(play(1, 7), play(1, 7)) || slices.Equal(play(1, 7), play(1, 8)) {
		t.Error("the seed alone should decide noisy actions")
	}
	if !slices.Equal(play(0, 7), play(0, 8)) {
		t.Error("the seed changed the best action")
	}
	for _, noise := range []float64{-1, 101, math.NaN()} {
		wantError(t, a.SetNoise(noise, 1), "from 0 to 100")
	}
}

func TestActDoesNotAllocate(t *testing.T) {
	for _, group := range []string{"pilot", "player"} {
		a, c := actor(t, group), cases(t, group)[0]
		err := a.SetNoise(1, 1)
		if n := testing.AllocsPerRun(100, func() { _, err = a.Act(c.Obs, c.Mask) }); n != 0 || err != nil {
			t.Errorf("%s: %v allocations, error %v", group, n, err)
		}
	}
}

func TestPullsInNoTrainer(t *testing.T) {
	const module = "github.com/surefoot-rl/surefoot/"
	allowed := strings.Fields(`policy env internal/model internal/model/schema internal/model/nn internal/model/preprocess
		internal/compute internal/compute/graph internal/compute/cpu internal/compute/kernel
		internal/core/seeds internal/core/trajectory internal/lib/safetensors internal/lib/threadpool
		golang.org/x/sys/cpu github.com/rogpeppe/go-internal/robustio`)
	out, err := exec.Command("go", "list", "-deps", "-f", "{{if not .Standard}}{{.ImportPath}}{{end}}", ".").Output()
	if err != nil || !bytes.Contains(out, []byte(module+"policy")) {
		t.Fatalf("go list: %v\n%s", err, out)
	}
	for _, path := range strings.Fields(string(out)) {
		if !slices.Contains(allowed, strings.TrimPrefix(path, module)) {
			t.Errorf("a game that ships a policy would also get %s", path)
		}
	}
}

func TestTheSafetensorsLibraryOpensIt(t *testing.T) {
	const script = `
import sys, safetensors
with safetensors.safe_open(sys.argv[1], "numpy") as file:
    weight = file.get_tensor("pilot/actor.0.weight")
    print(file.metadata()["surefoot.kind"], weight.dtype, weight.shape)`
	out, err := exec.Command(testutil.Python(t), "-c", script, fixture).CombinedOutput()
	if got := strings.TrimSpace(string(out)); err != nil || got != "policy float32 (5, 12)" {
		t.Errorf("%v\n%s", err, out)
	}
}
