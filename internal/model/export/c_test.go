package export_test

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/model/export"
	"github.com/surefoot-rl/surefoot/internal/testutil"
)

var (
	strictly = strings.Fields("-Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wdouble-promotion -Werror")
	asC      = strings.Fields("cc -std=c99 -O2")
	asCPP    = strings.Fields("c++ -x c++ -std=c++17 -fno-exceptions -fno-rtti")
	// Other systems' compilers may come without them.
	sanitizers = map[string][]string{"linux": {"-fsanitize=address,undefined", "-fno-sanitize-recover=all"}}[runtime.GOOS]
)

func compile(t *testing.T, compiler []string, args ...string) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), "out.exe")
	args = slices.Concat(compiler[1:], strictly, args, []string{"-o", program})
	if out, err := exec.Command(testutil.Need(t, compiler[0]), args...).CombinedOutput(); err != nil {
		t.Fatalf("%v: %v\n%s", compiler, err, out)
	}
	return program
}

// cProgram is testdata/act.c, built with a policy.
type cProgram struct {
	t    *testing.T
	path string
	size int
}

func buildC(t *testing.T, p *model.Policy, compiler []string, flags ...string) cProgram {
	t.Helper()
	_, header := write(t, p, export.Options{Format: export.C, FileName: "brain.h"})
	args := slices.Concat(flags, []string{"-I", filepath.Dir(header), filepath.Join("testdata", "act.c")})
	return cProgram{t, compile(t, compiler, args...), p.Schema.Heads.Size()}
}

func (c cProgram) run(inputs []input, args ...string) (statuses []int, actions [][]float32, said string) {
	c.t.Helper()
	var stdin []byte
	for _, in := range inputs {
		stdin = append(stdin, env.Image("bits", len(in.obs), 1, 4).Pixels(in.obs)...) // an image's need not be numbers
		stdin = must(binary.Append(stdin, binary.NativeEndian, in.legal))
	}
	var stderr strings.Builder
	cmd := exec.Command(c.path, args...)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil {
		c.t.Fatalf("%v\n%s", err, &stderr)
	}
	values := make([]float32, len(out)/4)
	must(binary.Decode(out, binary.NativeEndian, values))
	for row := range slices.Chunk(values, 1+c.size) {
		statuses, actions = append(statuses, int(row[0])), append(actions, row[1:])
	}
	return statuses, actions, stderr.String()
}

func (c cProgram) act(inputs []input, args ...string) [][]float32 {
	c.t.Helper()
	statuses, actions, _ := c.run(inputs, args...)
	if worst := slices.Max(statuses); worst != 0 {
		c.t.Fatalf("it gave status %d", worst)
	}
	return actions
}

func TestCActsAsThePolicyDoes(t *testing.T) {
	testutil.Heavy(t)
	eachDesign(t, func(t *testing.T, p *model.Policy) {
		c, inputs := buildC(t, p, asC), randomInputs(p, 10_000)
		agree(t, p, inputs, c.act(inputs, "0"))
		drawAlike(t, p, 0.6, inputs[0], func(inputs []input) [][]float32 { return c.act(inputs, "0.6") })
		portable := buildC(t, p, asCPP, slices.Concat(sanitizers, []string{"-DBRAIN_NO_INTRINSICS"})...)
		agree(t, p, inputs[:200], portable.act(inputs[:200], "0"))
	})
}

func TestCRefusesWhatThePolicyRefuses(t *testing.T) {
	t.Parallel()
	p := randomPolicy(designs()["dqn"], 1)
	copy(p.Scale.Data, slices.Repeat([]float32{10}, len(p.Schema.Inputs.Floats)))
	c := buildC(t, p, asC, "-ffast-math") // as game engines build
	inputs := randomInputs(p, 8)
	inputs[1].obs[0] = float32(math.NaN())
	inputs[2].obs[3] = float32(math.Inf(-1))
	inputs[3].obs[3] = 4
	inputs[4].obs[3] = 0.5
	inputs[5].obs[3] = -3e38
	clear(inputs[6].legal[len(inputs[6].legal)-6:][:5])
	for _, at := range p.Schema.Inputs.Floats {
		inputs[7].obs[at] = 3e38
	}
	statuses, actions, _ := c.run(inputs, "0")
	if want := []int{0, 1, 1, 2, 2, 2, 3, 4}; !slices.Equal(statuses, want) {
		t.Errorf("the statuses are %v; want %v", statuses, want)
	}
	if written := slices.Concat(actions[1:]...); slices.Min(written) != 0 || slices.Max(written) != 0 {
		t.Errorf("a call that failed wrote an action: %v", actions[1:])
	}
	for _, noise := range []string{"-1", "101", "nan"} {
		if statuses, _, _ := c.run(inputs[:1], noise); statuses[0] != 5 {
			t.Errorf("a noise of %s gave status %d", noise, statuses[0])
		}
	}
}

func TestACallThatFailsLeavesTheMemoryAlone(t *testing.T) {
	testutil.Heavy(t)
	t.Parallel()
	p := randomPolicy(designs()["sets"], 1)
	inputs := randomInputs(p, 6)
	inputs[1].obs[0], inputs[2].obs[0] = 6, 0.5
	inputs[3].obs[0], inputs[3].obs[3] = 1, 3
	statuses, actions, _ := buildC(t, p, asC, "-ffast-math").run(inputs, "0")
	if want := []int{0, 10, 10, 2, 0, 0}; !slices.Equal(statuses, want) {
		t.Errorf("the statuses are %v; want %v", statuses, want)
	}
	agree(t, p, slices.Delete(inputs, 1, 4), slices.Delete(actions, 1, 4))
}

func TestCLoadsNewWeightsAndNoOthers(t *testing.T) {
	t.Parallel()
	d := designs()["everything"]
	c := buildC(t, randomPolicy(d, 1), asCPP, sanitizers...)
	d.InputLimit = 3
	retrained := randomPolicy(d, 2)
	weightsOf := func(p *model.Policy) []byte {
		return must(export.Write(p, export.Options{Format: export.Weights})).Data
	}
	good, stale := weightsOf(retrained), weightsOf(randomPolicy(d, 3))
	changed := func(at int, to ...byte) []byte {
		file := slices.Clone(stale)
		copy(file[at:], to)
		return file
	}
	signed := func(file []byte) []byte {
		body := slices.Clone(file[:len(file)-4])
		return binary.LittleEndian.AppendUint32(body, crc32.ChecksumIEEE(body))
	}
	swapped, wider := d, d
	swapped.Observation = slices.Concat(d.Observation[2:3], d.Observation[:2], d.Observation[3:])
	wider.Action = append(slices.Clone(d.Action[:len(d.Action)-1]), env.Continuous("trim", 0, 2))

	args, want := []string{"0"}, []string{}
	for _, load := range []struct {
		file []byte
		says string
	}{
		{good, "no error"},
		{nil, "not from surefoot"},
		{stale[:20], "not from surefoot"},
		{changed(0, 'x'), "not from surefoot"},
		{changed(8, 3), "another version"},
		{stale[:len(stale)-1], "damaged"},
		{append(slices.Clone(stale), 0), "damaged"},
		{changed(999, stale[999]^1), "damaged"},
		{signed(stale[:len(stale)-4]), "damaged"},
		{signed(changed(1000, 0, 0, 0xc0, 0x7f)), "damaged"},
		{weightsOf(randomPolicy(swapped, 3)), "other fields"},
		{weightsOf(randomPolicy(wider, 3)), "other fields"},
		{weightsOf(randomPolicy(designs()["dqn"], 3)), "other fields"},
	} {
		args, want = append(args, save(t, "brain.weights", load.file)), append(want, load.says)
	}
	inputs := randomInputs(retrained, 200)
	_, actions, said := c.run(inputs, args...)
	for i, line := range slices.Collect(strings.Lines(said)) {
		if !strings.Contains(line, want[i]) {
			t.Errorf("file %d: got %q, want %q", i, line, want[i])
		}
	}
	agree(t, retrained, inputs, actions)
}

// A game that has been shipped must load the weights of every later release.
func TestWeightsOfVersion1AreStillWritten(t *testing.T) {
	p := must(model.ReadFile(filepath.Join(testutil.Root(), "policy", "testdata", "version1.safetensors")))[0]
	got := must(export.Write(p, export.Options{Format: export.Weights})).Data
	if !bytes.Equal(got, must(os.ReadFile(filepath.Join("testdata", "version1.weights")))) {
		t.Error("the weights differ from testdata/version1.weights")
	}
}

func TestACFileLinksWithNoLibraryButMemory(t *testing.T) {
	t.Parallel()
	p := randomPolicy(designs()["everything"], 1)
	_, source := write(t, p, export.Options{Format: export.C, FileName: "2 brains.c"})
	object := compile(t, asC, "-c", "-fno-stack-protector", source)
	for line := range strings.Lines(string(must(exec.Command(testutil.Need(t, "nm"), "-u", object).Output()))) {
		if !strings.Contains(line, "mem") {
			t.Errorf("it needs %s", line)
		}
	}
	user := save(t, "user.cpp", []byte(`#define POLICY_2_BRAINS_DECLARATIONS_ONLY
#include "2 brains.c"
int main() {
    float obs[POLICY_2_BRAINS_OBS_SIZE] = {}, action[POLICY_2_BRAINS_ACTION_SIZE];
    obs[POLICY_2_BRAINS_OBS_AT_PAIR] = 5;
    return policy_2_brains_act(nullptr, obs, nullptr, action);
}
`))
	if err := exec.Command(compile(t, []string{"c++"}, "-I", filepath.Dir(source), user, object)).Run(); err != nil {
		t.Error(err)
	}
}
