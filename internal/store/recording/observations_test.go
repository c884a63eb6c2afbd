package recording

import (
	"bytes"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot/env"
)

var camera = env.Group{
	Name:        "default",
	Observation: []env.Field{env.Image("camera", 40, 41, 3), env.Floats("speed")},
	Action:      []env.Head{env.Discrete("key", 2)},
}

// film is a life in which a dot crosses a plain ground. As floats, the ground is signalling NaNs.
func film(steps int) (l Life) {
	inputs, _, _ := camera.Sizes()
	for step := range steps {
		obs := slices.Repeat([]float32{math.Float32frombits(0x7f800001)}, inputs)
		camera.Observation[0].Pixels(obs)[7*step] = 255
		obs[inputs-1] = float32(step)
		l.Obs = append(l.Obs, obs...)
	}
	l.Group, l.Action, l.Reward = camera.Name, make([]float32, steps), make([]float32, steps)
	return l
}

func TestFramesAreStoredCompactlyAndComeBackBitForBit(t *testing.T) {
	r, l := &Recording{}, film(50)
	var file bytes.Buffer
	if err := r.Declare(camera); err != nil || r.Add(l) != nil || r.Write(&file) != nil {
		t.Fatal("the recording cannot be made", err)
	}
	if raw := 4 * len(l.Obs); file.Len() > raw/20 {
		t.Errorf("%d bytes of frames make a file of %d", raw, file.Len())
	}
	read, damage, err := Parse(file.Bytes())
	if err != nil || damage != nil {
		t.Fatal(damage, err)
	}
	var got []float32
	err = read.Lives[0].EachObservation(read.Groups[0], func(_ int, obs []float32) error {
		got = append(got, obs...)
		return nil
	})
	if err != nil || !bytes.Equal(bytesOf(got), bytesOf(l.Obs)) {
		t.Errorf("the frames differ, with error %v", err)
	}
}

func TestCompressedFramesThatDoNotFitAreRefused(t *testing.T) {
	r := &Recording{}
	if err := r.Declare(camera); err != nil {
		t.Fatal(err)
	}
	short, long, spoiled := film(3).compact(r.Groups[0]), film(1), film(2)
	short.compressed = short.compressed[:len(short.compressed)-8]
	long.Observe(r.Groups[0], append(long.Obs, 0))
	spoiled.Obs[len(spoiled.Obs)-1] = float32(math.Inf(1))
	for words, l := range map[string]Life{
		"step 2: its observation cannot be decompressed": short,
		"does not end where":                             long,
		"step 1: observation speed is":                   spoiled.compact(r.Groups[0]),
	} {
		if err := r.Add(l); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("no %q in: %v", words, err)
		}
	}
}
