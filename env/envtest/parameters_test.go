package envtest_test

import (
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/env/envtest"
)

// vane shows the wind for three steps.
type vane struct {
	defect string
	wind   float64
	steps  byte
}

func (*vane) Spaces() ([]env.Field, []env.Head) {
	return []env.Field{env.Floats("wind")}, []env.Head{env.Binary("turn")}
}

func (v *vane) SetParameters(p *env.Parameters) error {
	if v.defect != "kept" {
		v.wind = 0
	}
	v.wind = p.Float("wind", v.wind)
	return nil
}

func (v *vane) Reset(uint64) error {
	v.steps = 0
	return nil
}

func (v *vane) Step([]float32) (float64, env.Ending, error) {
	if v.steps++; v.steps == 3 {
		return 0, env.Terminated, nil
	}
	return 0, env.Running, nil
}

func (v *vane) Observe(obs []float32, _ []bool) { obs[0] = float32(v.wind) }

func (v *vane) Save() ([]byte, error) { return []byte{v.steps, byte(v.wind)}, nil }

func (v *vane) Load(state []byte) error {
	v.steps = state[0]
	if v.defect != "unsaved" {
		v.wind = float64(state[1])
	}
	return nil
}

func TestParametersAreChecked(t *testing.T) {
	for _, c := range []struct {
		defect     string
		parameters map[string]any
		want       string
	}{
		{"", map[string]any{"wind": 3}, ""},
		{"", map[string]any{"wnd": 3}, `never read the parameter "wnd"`},
		{"", map[string]any{"wind": "west"}, "the world needs a number"},
		{"kept", map[string]any{"wind": 3}, "after other episodes"},
		{"unsaved", map[string]any{"wind": 3}, "going on from a Load"},
	} {
		r := &recorder{TB: t}
		newVane := func() (env.Env, error) { return env.OneAgent(&vane{defect: c.defect}), nil }
		envtest.CheckParameters(r, newVane, c.parameters)
		if !strings.Contains(r.failure, c.want) || (r.failure == "") != (c.want == "") {
			t.Errorf("%+v: got %q", c, r.failure)
		}
	}
}
