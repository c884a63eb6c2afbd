package export_test

import (
	"encoding/binary"
	"errors"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/model/export"
	"github.com/surefoot-rl/surefoot/internal/testutil"
)

func chooser(masked bool) *model.Policy {
	d := design([]env.Field{env.Categories("lamp", 2)}, []env.Head{env.Discrete("key", 4)}, compute.Tanh)
	d.Masked = masked
	return randomPolicy(d, 1)
}

// unasked runs testdata/unasked.c. For each of its callers, it gives the actions, and the status with no mask.
func unasked(t *testing.T, program string, weights ...string) (actions, statuses map[string]string) {
	t.Helper()
	actions, statuses = map[string]string{}, map[string]string{}
	for line := range strings.Lines(string(must(exec.Command(program, weights...).Output()))) {
		words := strings.Fields(line)
		actions[words[0]], statuses[words[0]] = words[1], words[2]
	}
	return actions, statuses
}

func TestCFollowsTheNoiseAndTheMaskOfWhicheverWeightsItHas(t *testing.T) {
	testutil.Heavy(t)
	t.Parallel()
	best := reference(t, chooser(false), 0, []input{{obs: []float32{0}}})[0][0]
	steady := strings.Repeat(string('0'+rune(best)), 100)
	_, drawing := write(t, chooser(true), export.Options{Format: export.Weights, FileName: "w", Noise: 1})
	_, plain := write(t, chooser(false), export.Options{Format: export.Weights, FileName: "w"})
	build := func(p *model.Policy, noise float32) string {
		_, header := write(t, p, export.Options{Format: export.C, FileName: "brain.h", Noise: noise})
		return compile(t, asC, "-ffast-math", "-I", filepath.Dir(header), filepath.Join("testdata", "unasked.c"))
	}
	draws, takesBest := build(chooser(true), 1), build(chooser(false), 0)

	for name, args := range map[string][]string{"built in": {draws}, "loaded": {takesBest, drawing}} {
		actions, statuses := unasked(t, args[0], args[1:]...)
		if actions["first"] == steady || actions["first"] == actions["second"] || actions["best"] != steady {
			t.Errorf("%s: the actions are %v", name, actions)
		}
		if statuses["first"] != "12" {
			t.Errorf("%s: with no mask, the status is %s", name, statuses["first"])
		}
	}
	if actions, _ := unasked(t, draws); strings.Trim(actions["none"], actions["none"][:1]) == "" {
		t.Errorf("with no actor, every call drew the same: %s", actions["none"])
	}
	for name, args := range map[string][]string{"built in": {takesBest}, "loaded": {draws, drawing, plain}} {
		if actions, statuses := unasked(t, args[0], args[1:]...); actions["first"] != steady || statuses["first"] != "0" {
			t.Errorf("%s: a plain policy gave %v and %v", name, actions, statuses)
		}
	}
}

// A game that was compiled before version 2 refuses it, and so cannot act on such weights wrongly.
func TestWeightsAreOfVersion2OnlyWhereVersion1WouldMislead(t *testing.T) {
	for _, c := range []struct {
		masked  bool
		noise   float32
		version uint32
	}{{false, 0, 1}, {true, 0, 2}, {false, 0.05, 2}} {
		file := must(export.Write(chooser(c.masked), export.Options{Format: export.Weights, Noise: c.noise}))
		if got := binary.LittleEndian.Uint32(file.Data[8:]); got != c.version {
			t.Errorf("%+v: got version %d", c, got)
		}
	}
}

func TestAGraphCannotRunWithoutAMaskThatTrainingHad(t *testing.T) {
	t.Parallel()
	for _, o := range []export.Options{
		{Format: export.ONNX, Mask: export.MaskNone},
		{Format: export.ONNX, Mask: export.MaskOptional},
		{Format: export.Godot},
	} {
		if _, err := export.Write(chooser(true), o); !errors.Is(err, export.ErrNeedsMask) {
			t.Errorf("%+v gave %v", o, err)
		}
	}
	const script = `
import sys, numpy, onnx, onnxruntime
assert "mask" not in [constant.name for constant in onnx.load(sys.argv[1]).graph.initializer]
session, feed = onnxruntime.InferenceSession(sys.argv[1]), {"obs": numpy.zeros(1, "int64")}
draws = {session.run(None, {**feed, "mask": numpy.ones((1, 4), bool)})[0].item() for _ in range(200)}
assert len(draws) > 1, "every call drew the same"
session.run(None, feed)`
	_, path := write(t, chooser(true), export.Options{Format: export.ONNX, FileName: "p.onnx", Noise: 1})
	out, err := exec.Command(testutil.Python(t), "-c", script, path).CombinedOutput()
	if err == nil || !strings.Contains(string(out), "(['mask']) are missing") {
		t.Errorf("%v\n%s", err, out)
	}
}
