package sdk_test

import (
	"bytes"
	"io"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/host"
	"github.com/surefoot-rl/surefoot/internal/host/game"
	"github.com/surefoot-rl/surefoot/internal/host/launcher"
)

func sentry(t *testing.T) string { return `exec:"` + compileC(t, "sentry") + `"` }

// painted is an image of sentry.c, with the zeros that pad it.
func painted(count, shift int) []byte {
	pixels := []byte{1, 0, 0x80, 0x7f, 0xff, 0xff, 0xff, 0xff, 0x7f, 0x80, 0, 1, 0, 0, 0x80, 0xff}
	for i := len(pixels); i < count; i++ {
		pixels = append(pixels, byte(7*i+shift))
	}
	return append(pixels, make([]byte, -count&3)...)
}

func TestAnImagesBytesArriveExactly(t *testing.T) {
	t.Parallel()
	c := configure(t, sentry(t), nil)
	set, err := game.Exec(t.Context(), &c, launcher.Options{Worlds: 1, Output: io.Discard, Log: &finding.Log{}})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = set.Close() }()
	fields := set.Spec().Groups[1].Observation
	front, radar := env.Image("front", 5, 7, 3), env.Image("radar", 2, 6, 9)
	radar.ChannelsFirst = true
	if !reflect.DeepEqual(fields[2], front) || !reflect.DeepEqual(fields[4], radar) {
		t.Fatalf("the fields are %+v", fields)
	}
	checked := 0
	check := func(obs []float32, step, agent int) {
		checked++
		numbers := append(slices.Clone(obs[:6]), obs[33])
		if want := []float32{float32(step) + 0.5, 1, 0, float32(agent), 0, 0, float32(agent)}; !slices.Equal(numbers, want) {
			t.Errorf("step %d, agent %d: the numbers are %v; want %v", step, agent, numbers, want)
		}
		padded := env.Image("", 1, 27, 4)
		got := slices.Concat(padded.Pixels(obs[6:]), padded.Pixels(obs[34:]))
		if want := slices.Concat(painted(105, step+agent), painted(108, step-agent)); !bytes.Equal(got, want) {
			t.Errorf("step %d, agent %d: got the bytes\n%x; want\n%x", step, agent, got, want)
		}
	}
	for w := (&host.World{Driver: env.NewDriver(set.Spec())}); w.Step <= 4; w.Step++ {
		if err := set.Hosts[0].Advance([]*host.World{w}); err != nil || w.Fault != nil || len(w.Spoiled) > 0 {
			t.Fatal(err, w.Fault, w.Spoiled)
		}
		agents, _ := w.Driver.Finish()
		for _, a := range agents[:3] {
			check(a.Obs, int(w.Step), a.Slot)
			if w.Step == 4 {
				check(a.Final, 4, a.Slot)
			}
		}
	}
	if checked != 18 {
		t.Errorf("%d observations were checked", checked)
	}
}

func TestAGameWithImagesTrains(t *testing.T) {
	t.Parallel()
	settings := surefoot.Settings{"steps": 128, "ppo.batch": 32, "ppo.minibatch": 16}
	r := train(t, sentry(t), settings)
	wantFindings(t, r)
	if g := r.Groups["sentry"]; g.MeanReturn == nil || *g.MeanReturn != 4 {
		t.Errorf("got %+v", g)
	}

	settings["env.short"], settings["guard.on_fault"] = 1, "stop"
	out := filepath.Join(t.TempDir(), "run")
	_, err := surefoot.Train(t.Context(), configure(t, sentry(t), settings), surefoot.Options{Out: out})
	if err == nil {
		t.Fatal("a short observation is no fault")
	}
	mentions(t, err.Error(), "has 60 values", "front (27)", "SUREFOOT_IMAGE_SIZE")
}
