package mlagents_test

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"slices"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/lib/mlagents"
	"github.com/surefoot-rl/surefoot/internal/testutil/unitygame"
)

type sensor = unitygame.Sensor

// files encodes pictures of one row. Pixel x of file n has the colours 10n+x, 10n+x+100 and 10n+x+200.
func files(count, width int) []byte {
	var out bytes.Buffer
	for n := range count {
		picture := image.NewRGBA(image.Rect(0, 0, width, 1))
		for x := range width {
			v := uint8(10*n + x)
			picture.Set(x, 0, color.RGBA{v, v + 100, v + 200, 255})
		}
		_ = png.Encode(&out, picture)
	}
	return out.Bytes()
}

func message(sensors ...sensor) []byte {
	behaviour := &unitygame.Behaviour{Key: "Eye?team=0", Continuous: 1}
	return new(unitygame.Encoder).Step([]unitygame.Agent{{Behaviour: behaviour, Sensors: sensors}})
}

// decode reads the first agent of a message.
func decode(raw []byte, version string) (g env.Group, obs []float32, err error) {
	var m mlagents.Message
	if err := m.Read(raw); err != nil || len(m.Brains) == 0 || len(m.Agents) == 0 {
		return g, nil, err
	}
	d := mlagents.Decoder{Protocol: mlagents.ProtocolOf(version)}
	if g, err = d.Describe(m.Brains[0], &m.Agents[0]); err != nil {
		return g, nil, err
	}
	size, _, _ := g.Sizes()
	obs = make([]float32, size)
	if err := d.Fill(obs, g.Observation, &m.Agents[0]); err != nil {
		return g, nil, err
	}
	return g, obs, nil
}

func TestCompressedChannelsGoWhereTheirMappingSays(t *testing.T) {
	for name, c := range map[string]struct {
		files, channels int
		mapping         []int
		want            []byte
	}{
		"colour":             {1, 3, nil, []byte{0, 100, 200, 1, 101, 201}},
		"grey":               {1, 1, nil, []byte{100, 101}},
		"a grid of four":     {2, 4, nil, []byte{0, 100, 200, 10, 1, 101, 201, 11}},
		"stacked grey":       {2, 2, []int{0, 0, 0, 1, 1, 1}, []byte{100, 110, 101, 111}},
		"stacked and padded": {2, 4, []int{0, 1, -1, 2, 3, -1}, []byte{0, 100, 10, 110, 1, 101, 11, 111}},
	} {
		for version, shape := range map[string][]int{"3.0.0": {c.channels, 1, 2}, "2.3.0-exp.3": {1, 2, c.channels}} {
			g, obs, err := decode(message(sensor{Shape: shape, Mapping: c.mapping, PNG: files(c.files, 2)}), version)
			if err != nil {
				t.Fatalf("%s in %s: %v", name, version, err)
			}
			if f := g.Observation[0]; !slices.Equal(f.Shape, []int{1, 2, c.channels}) || !bytes.Equal(f.Pixels(obs), c.want) {
				t.Errorf("%s in %s has shape %v and bytes %v", name, version, f.Shape, f.Pixels(obs))
			}
		}
	}
}

func TestASensorsOwnAxesOverruleThePackages(t *testing.T) {
	last := sensor{Shape: []int{1, 3, 2}, Properties: []int{2, 2, 1}, Values: []float32{1, 4, 2, 5, 3, 6}}
	first := sensor{Shape: []int{2, 1, 3}, Properties: []int{1, 2, 2}, Values: []float32{1, 2, 3, 4, 5, 6}}
	for _, version := range []string{"2.0.1", "3.0.0"} {
		g, obs, err := decode(message(last, first), version)
		if err != nil || !slices.Equal(obs[:6], first.Values) || !slices.Equal(obs[6:], first.Values) ||
			!slices.Equal(g.Observation[0].Shape, first.Shape) {
			t.Errorf("in %s: %v, %+v: %v", version, obs, g.Observation, err)
		}
	}
}

func TestABufferLosesOnlyItsRowsOfZeros(t *testing.T) {
	buffer := sensor{Shape: []int{4, 2}, Properties: []int{4, 1}, Values: []float32{1, 2, 0, 0, 0, 0.001, 0, 0}}
	if _, obs, err := decode(message(buffer), "3.0.0"); !slices.Equal(obs, []float32{2, 1, 2, 0, 0.001, 0, 0, 0, 0}) {
		t.Errorf("got %v: %v", obs, err)
	}
}

func TestADamagedSensorIsNamed(t *testing.T) {
	rgb := []int{3, 1, 2}
	for phrase, s := range map[string]sensor{
		"height 1 and width 5000":     {Shape: rgb, PNG: files(1, 5000)},
		"is damaged":                  {Shape: rgb, PNG: files(1, 2)[:40]},
		"have 3 channels":             {Shape: []int{4, 1, 2}, PNG: files(1, 2)},
		"mapping has 3":               {Shape: rgb, PNG: files(1, 2), Mapping: []int{0, 1, 3}},
		"nothing for channel 2":       {Shape: rgb, PNG: files(1, 2), Mapping: []int{0, 1, -1}},
		"is not an image's":           {Shape: []int{6}, PNG: files(1, 2)},
		"has 1 values":                {Shape: []int{2}, Values: []float32{1}},
		"needs at least one value":    {Shape: []int{-1}},
		"the limit is 16777216 value": {Shape: []int{1 << 30, 1 << 30}},
	} {
		s.Name = "Camera"
		_, _, err := decode(message(s), "3.0.0")
		if err == nil || !strings.Contains(err.Error(), phrase) || !strings.Contains(err.Error(), "Camera") {
			t.Errorf("want %q; got %v", phrase, err)
		}
	}
}

func TestTooManyAgentsAreRefusedAsTheyAreRead(t *testing.T) {
	agents := slices.Repeat([]unitygame.Agent{{Behaviour: &unitygame.Behaviour{Key: "Ant"}}}, mlagents.MaxAgents+1)
	err := new(mlagents.Message).Read(new(unitygame.Encoder).Step(agents))
	if err == nil || !strings.Contains(err.Error(), "more than 65536 agents") {
		t.Errorf("got %v", err)
	}
}

func FuzzSensors(f *testing.F) {
	f.Add(message(
		sensor{Name: "Camera", Shape: []int{2, 1, 2}, Mapping: []int{0, 0, 0, 1, 1, 1}, PNG: files(2, 2)},
		sensor{Name: "Near", Shape: []int{2, 1}, Properties: []int{4, 1}, Values: []float32{0, 1}},
		sensor{Name: "Grid", Shape: []int{1, 2, 1}, Properties: []int{2, 2, 1}, Values: []float32{0, 1}}))
	f.Fuzz(func(_ *testing.T, raw []byte) {
		_, _, _ = decode(raw, "3.0.0")
		_ = mlagents.ReadStatistics(raw, func(mlagents.Statistic) {})
	})
}
