package godot_test

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/testutil"
)

// trainCameras has the arena's scribes, on a machine that claims this display. The engine is kept from opening it.
func trainCameras(t *testing.T, display, unlit string) (_ surefoot.Result, starts int, _ error) {
	t.Helper()
	testutil.Heavy(t)
	if runtime.GOOS != "linux" {
		t.Skip("there is always a display")
	}
	t.Setenv("DISPLAY", display)
	t.Setenv("WAYLAND_DISPLAY", "")
	r, err := trainArena(t, surefoot.Settings{
		"env.scribes": 16, "env.unlit": unlit, "steps": 64, "ppo.batch": 64, "godot.args": []string{"--headless"},
	})
	printed, _ := os.ReadFile(filepath.Join(r.Run, "env.log"))
	return r, strings.Count(string(printed), "the arena has seed"), err
}

func TestACameraGetsAWindowIfItNeedsOne(t *testing.T) {
	for unlit, want := range map[string]int{"": 1, "black": 2, "null": 2, "error": 2} {
		r, starts, err := trainCameras(t, "imaginary", unlit)
		finished(t, r, err)
		policies, err := model.ReadFile(filepath.Join(r.Run, model.FileName))
		if err != nil {
			t.Fatal(err)
		}
		isImage := func(f env.Field) bool { return f.Kind == env.KindImage && slices.Equal(f.Shape, []int{2, 4, 3}) }
		if fields := policies[0].Schema.World.Observation; starts != want || !slices.ContainsFunc(fields, isImage) {
			t.Errorf("%q: the game was started %d times, and has the fields %+v", unlit, starts, fields)
		}
	}
}

func TestACameraWithNoDisplayIsExplained(t *testing.T) {
	for _, unlit := range []string{"null", "error"} {
		_, _, err := trainCameras(t, "", unlit)
		if _, refused := errors.AsType[*surefoot.Refusal](err); !refused {
			t.Fatalf("%s: got %v", unlit, err)
		}
		mentions(t, err.Error(), "camera needs a window", "xvfb-run -a surefoot")
	}
	r, _, _ := trainCameras(t, "", "black")
	i := slices.IndexFunc(r.Findings, func(f surefoot.Finding) bool { return f.Code == "game.window" })
	if i < 0 {
		t.Fatalf("a black camera gave %+v", r.Findings)
	}
	mentions(t, r.Findings[i].Message, "xvfb-run -a surefoot")
	r, _, err := trainCameras(t, "", "")
	finished(t, r, err)
}
