package api_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/env"
)

// edition is a game as it changes. Each field's values follow from its name and the seed, and a step pays for its
// actions "steer" and "fire" alone. So two policies that act alike in those earn the same in any edition.
type edition struct {
	fields []env.Field
	heads  []env.Head
	seed   uint64
	age    int
}

func (e *edition) Spaces() ([]env.Field, []env.Head) { return e.fields, e.heads }

func (e *edition) Reset(seed uint64) error {
	e.seed, e.age = seed, 0
	return nil
}

func (e *edition) source(name string) *rand.Rand {
	stream := uint64(e.age)
	for _, letter := range name {
		stream = 31*stream + uint64(letter)
	}
	return rand.New(rand.NewPCG(e.seed, stream))
}

func (e *edition) fill(obs []float32, fields []env.Field, prefix string) []float32 {
	for _, f := range fields {
		rng, values := e.source(prefix+f.Name), obs[:f.Size()]
		switch {
		case f.HasElements():
			values[0] = 2
			e.fill(e.fill(values[1:], f.Element, "first"), f.Element, "second")
		case f.Kind == env.KindImage:
			for i := range f.Pixels(values) {
				f.Pixels(values)[i] = byte(rng.IntN(256))
			}
		default:
			for i := range values {
				if values[i] = float32(rng.IntN(3)); f.Kind == env.KindFloats {
					values[i] = 100 + 50*rng.Float32()
				}
			}
		}
		obs = obs[f.Size():]
	}
	return obs
}

func (e *edition) Observe(obs []float32, _ []bool) { e.fill(obs, e.fields, "") }

func (e *edition) Step(action []float32) (reward float64, end env.Ending, err error) {
	for _, h := range e.heads {
		if h.Name == "steer" || h.Name == "fire" {
			reward += float64(action[0]) * (float64(e.source("gear").IntN(3)) - 0.9)
		}
		action = action[h.Size():]
	}
	if e.age++; e.age == 5 {
		end = env.Truncated
	}
	return reward, end, nil
}

func registerEdition(name string, fields []env.Field, heads ...env.Head) string {
	return register(name, func() env.Env { return env.OneAgent(&edition{fields: fields, heads: heads}) })
}

var (
	firstFields = []env.Field{
		env.Floats("speed", 2), env.Categories("gear", 3),
		env.Set("cars", 2, env.Floats("gap")), env.Image("mirror", 6, 6, 1),
	}
	laterFields = []env.Field{
		env.Image("map", 5, 5, 1), env.Set("signs", 3, env.Floats("limit")), env.Floats("fuel"),
		env.Set("cars", 4, env.Categories("lane", 3), env.Floats("size"), env.Floats("gap")),
		env.Categories("weather", 3), env.Categories("gear", 5), env.Image("mirror", 6, 6, 1), env.Floats("speed", 3),
	}
	steer, fire = env.Continuous("steer", -1, 1), env.Discrete("fire", 3)
	tiny        = surefoot.Settings{
		"steps": 600, "threads": 1, "worlds": 2, "net.hidden": "12", "net.set_heads": 1, "eval.keep": "last",
		"learning_rate": 0.01, "ppo.batch": 200, "ppo.epochs": 2, "pqn.batch": 200,
		"dqn.burn_in": 100, "dqn.batch": 16, "sac.burn_in": 100, "sac.batch": 16, "sac.learn_every": 10,
	}
)

func TestFromMatchesFieldsAndHeadsByName(t *testing.T) {
	moreFire, horn, brake := env.Discrete("fire", 5), env.Binary("horn"), env.Continuous("brake", 0, 1)
	for name, c := range map[string]struct {
		surefoot.Settings
		first, later []env.Head
	}{
		"ppo":    {nil, []env.Head{steer, fire}, []env.Head{horn, moreFire, brake, steer}},
		"memory": {surefoot.Settings{"net.memory": 4, "net.layer_norm": true}, []env.Head{fire}, []env.Head{fire}},
		"dqn":    {surefoot.Settings{"algo": "dqn"}, []env.Head{fire}, []env.Head{horn, moreFire}},
		"pqn":    {surefoot.Settings{"algo": "pqn"}, []env.Head{fire}, []env.Head{moreFire}},
		"sac":    {surefoot.Settings{"algo": "sac"}, []env.Head{steer}, []env.Head{brake, steer}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			settings := with(tiny, c.Settings)
			first := trained(t, registerEdition(t.Name(), firstFields, c.first...), settings).Run
			later := registerEdition(t.Name()+" later", laterFields, c.later...)
			still := surefoot.Settings{"from": first, "learning_rate": 0, "steps": 1}
			started := trained(t, later, with(settings, still))
			// The first update moves the normaliser a little.
			if got, want := meanReturn(t, started.Run), meanReturn(t, first); math.Abs(got-want) > 0.01*math.Abs(want) {
				t.Errorf("it starts at %v, and its source scores %v", got, want)
			}
			expect(t, messages(started, "from.changed"), "New inputs", "fuel", "cars.size", "Inputs that have grown", "speed")

			further := trained(t, later, with(settings, surefoot.Settings{"from": first, "steps": 1200}))
			p := policies(t, further.Run)[0]
			if fuel := p.Mean.Data[0]; !found(further, "from.changed") || fuel < 120 || fuel > 130 {
				t.Errorf("the new input's mean is %v, with the findings %v", fuel, codes(further))
			}
		})
	}
}

func TestFromSaysWhatItCannotKeep(t *testing.T) {
	t.Parallel()
	fields := firstFields[:2]
	first := trained(t, registerEdition(t.Name(), fields, fire), tiny).Run
	from := with(tiny, surefoot.Settings{"from": first, "steps": 1})

	reversed := slices.Clone(fields)
	slices.Reverse(reversed)
	if r := trained(t, registerEdition("reversed", reversed, fire), from); !found(r) {
		t.Errorf("another order has the findings %v", codes(r))
	}
	shrunk := trained(t, registerEdition("shrunk", []env.Field{env.Floats("speed"), fields[1]}, fire), from)
	if text := messages(shrunk, "from.changed").Error(); !strings.Contains(text, "dropped: speed") {
		t.Errorf("it says %s", text)
	}
	_, err := attempt(t, registerEdition("other heads", fields, steer), from)
	expect(t, err, "does not fit", "must keep their names")
	narrower := with(from, surefoot.Settings{"net.hidden": "9"})
	_, err = attempt(t, registerEdition("other layers", laterFields, fire), narrower)
	expect(t, err, "of another kind")
}
