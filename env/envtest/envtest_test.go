package envtest_test

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/env/envtest"
)

// recorder is a test that keeps its failure.
type recorder struct {
	testing.TB
	failure string
}

func (r *recorder) Errorf(format string, args ...any) { r.failure += fmt.Sprintf(format, args...) }

// clinic is a sound world of ten steps, to which a test adds one defect.
type clinic struct {
	defect string
	copy   int // how many were made before it
	steps  uint8
	resets int
	closed *int
}

func (c *clinic) Spec() env.Spec {
	dial := env.Discrete("dial", 3, 2)
	dial.Low, dial.High = []float32{-1}, []float32{1}
	spec := env.Spec{MaxAgents: 1, Groups: []env.Group{{
		Name:        "patients",
		Observation: []env.Field{env.Floats("pulse").Within(0, 200), env.Floats("scan", 2, 3), env.Categories("ward", 4)},
		Action:      []env.Head{env.Continuous("dose", -5, 5), dial, env.Binary("alarm")},
	}}}
	switch c.defect {
	case "bad spec":
		spec.Groups[0].Observation[1].Name = "pulse"
	case "changing spec":
		spec.MaxAgents += c.copy
	}
	return spec
}

func (c *clinic) Reset(_ uint64, f *env.Frame) error {
	c.steps = 0
	c.resets++
	if c.defect == "nobody" {
		f.Over(env.Terminated)
		return nil
	}
	c.observe(f.Ask(f.Join("ada", "patients")))
	return nil
}

func (c *clinic) Step(f *env.Frame) error {
	c.steps++
	a := f.Action(0)
	if a[0] < -5 || a[0] > 5 || a[1] != 0 && a[1] != 1 || a[2] < -1 || a[2] > 1 || a[3] != 0 {
		return fmt.Errorf("the action %v is forbidden", a)
	}
	switch {
	case c.defect == "highest dose" && a[0] == 5, c.defect == "lowest dose" && a[0] == -5:
		f.Reward(0, math.Inf(1))
	case c.strikes("error"):
		return errors.New("the power failed")
	case c.strikes("panic"):
		f.Reward(3, 1)
	case c.strikes("crowd"):
		c.observe(f.Ask(f.Join("bob", "patients")))
	case c.strikes("unseeded reward"):
		f.Reward(0, float64(c.copy))
	case c.strikes("unseeded count") && c.copy == 2:
		f.Count("visits")
	}
	c.observe(f.Ask(0))
	if c.steps == 10 {
		f.Over(env.Truncated)
	}
	return nil
}

func (c *clinic) strikes(defect string) bool { return c.defect == defect && c.steps == 3 }

func (c *clinic) observe(obs []float32, legal []bool) {
	obs[0], legal[0], legal[7] = float32(c.steps), false, false
	switch {
	case c.strikes("NaN"):
		obs[6] = float32(math.NaN())
	case c.strikes("bounds"):
		obs[0] = 201
	case c.strikes("category"):
		obs[7] = 4
	case c.strikes("fraction"):
		obs[7] = 0.5
	case c.strikes("mask"):
		clear(legal[3:6])
	case c.strikes("unseeded"):
		obs[1] = float32(c.copy)
	case c.strikes("unseeded mask"):
		legal[1] = c.copy != 2
	case c.strikes("leftover"):
		obs[1] = float32(c.resets)
	case c.defect == "final" && c.steps == 10:
		obs[0] = -1
	}
}

func (c *clinic) Save() ([]byte, error) {
	saved := []byte{c.steps}
	switch c.defect {
	case "save error":
		return nil, errors.New("no room")
	case "save changes":
		c.steps++
	}
	return saved, nil
}

func (c *clinic) Load(saved []byte) error {
	if c.defect != "load forgets" {
		c.steps = saved[0]
	}
	return nil
}

func (c *clinic) Close() error {
	*c.closed++
	if c.defect == "close" {
		return errors.New("stuck")
	}
	return nil
}

func TestDefectsAreNamed(t *testing.T) {
	for defect, words := range map[string][]string{
		"":                nil,
		"bad spec":        {`two fields are named "pulse"`},
		"changing spec":   {"Spec: one copy of the world gave"},
		"nobody":          {"no agent was ever asked"},
		"error":           {"step 3: Step: the power failed"},
		"panic":           {"step 3: Step panicked", "nobody holds that slot", "envtest_test.go"},
		"crowd":           {"step 3: 2 agents were asked", "MaxAgents is 1"},
		"highest dose":    {"seed 5 with the highest actions, step 1: agent ada", "reward is +Inf"},
		"lowest dose":     {"the lowest actions", "reward is +Inf"},
		"NaN":             {"step 3: agent ada", "observation scan[1][2] is NaN"},
		"bounds":          {"pulse is 201, outside its bounds, 0 to 200"},
		"category":        {"ward is 4, which is none of its categories"},
		"fraction":        {"ward is 0.5, which is none of its categories"},
		"mask":            {"step 3", "forbids every choice of dial[1]"},
		"final":           {"step 10", "final observation pulse is -1"},
		"unseeded":        {"second copy", "step 3", "scan[0][0] is 2, and was 1"},
		"unseeded reward": {"second copy", "its reward is 2, and was 1"},
		"unseeded mask":   {"second copy", "mask of dial[0]"},
		"unseeded count":  {"second copy", "[visits]"},
		"leftover":        {"after other episodes", "step 3", "scan[0][0]"},
		"save error":      {"Save: no room"},
		"save changes":    {"from a Save at step 0", "pulse is 2, and was 1"},
		"load forgets":    {"from a Load of what was saved at step 5", "step 6", "pulse is 1, and was 6"},
		"close":           {"Close: stuck"},
	} {
		t.Run(defect, func(t *testing.T) {
			r := &recorder{TB: t}
			made, closed := 0, 0
			envtest.Check(r, func() (env.Env, error) {
				made++
				return &clinic{defect: defect, copy: made - 1, closed: &closed}, nil
			})
			if words == nil && r.failure != "" {
				t.Errorf("a sound world failed: %s", r.failure)
			}
			for _, want := range words {
				if !strings.Contains(r.failure, want) {
					t.Errorf("no %q in %q", want, r.failure)
				}
			}
			if closed != made {
				t.Errorf("%d worlds were made and %d closed", made, closed)
			}
		})
	}
}

func TestAWorldThatCannotBeMade(t *testing.T) {
	for want, newEnv := range map[string]func() (env.Env, error){
		"making the world: no licence":    func() (env.Env, error) { return nil, errors.New("no licence") },
		"making the world: it is nil":     func() (env.Env, error) { return nil, nil },
		"making the world panicked: oops": func() (env.Env, error) { panic("oops") },
	} {
		r := &recorder{TB: t}
		envtest.Check(r, newEnv)
		if !strings.Contains(r.failure, want) {
			t.Errorf("no %q in %q", want, r.failure)
		}
	}
}

// lens is a white picture, whose bytes are NaN if they are read as floats. One pixel may differ between copies.
type lens struct{ speck byte }

var picture = env.Image("picture", 3, 5, 3)

func (lens) Spaces() ([]env.Field, []env.Head) {
	return []env.Field{picture, env.Floats("zoom")}, []env.Head{env.Binary("shutter")}
}

func (lens) Reset(uint64) error { return nil }

func (lens) Step([]float32) (float64, env.Ending, error) { return 0, env.Truncated, nil }

func (l lens) Observe(obs []float32, _ []bool) {
	pixels := picture.Pixels(obs)
	for i := range pixels {
		pixels[i] = 255
	}
	pixels[(2*5+1)*3] -= l.speck
}

func TestImagesAreReadAsBytes(t *testing.T) {
	envtest.Check(t, func() (env.Env, error) { return env.OneAgent(lens{}), nil })
	r, copies := &recorder{TB: t}, byte(0)
	envtest.Check(r, func() (env.Env, error) {
		copies++
		return env.OneAgent(lens{copies}), nil
	})
	if !strings.Contains(r.failure, "observation picture[2][1][0] is 252, and was 253") {
		t.Errorf("it said %q", r.failure)
	}
}
