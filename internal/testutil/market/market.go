// Package market is a tiny world for tests of a central critic. Each trader is paid 1 for naming its cue, in a market
// that moves every reward by far more. Only a critic that is shown the move can take that noise out. It cannot foresee
// later moves, so train with a gamma of 0.
package market

import (
	"encoding/json"
	"math/rand/v2"
	"strconv"

	"github.com/surefoot-rl/surefoot/env"
)

// steps is the length of an episode. A life lasts for two thirds of it on average.
const steps = 6

// Best is the mean return of perfect play, with no swing.
const Best = steps * 2 / 3

// Definition is the world with its options.
var Definition = env.Definition{
	Name: "market",
	Options: env.Options{
		"shown": "state", // where the move can be seen: "state", "field" (for the critic alone) or "mates"
		"swing": 100.0,
	},
	New: func(o env.Options) (env.Env, error) {
		return &world{shown: o["shown"].(string), swing: o["swing"].(float64)}, nil
	},
}

type world struct {
	shown string
	swing float64

	Seed uint64
	Age  int
	// One of the two leaves in the middle of an episode, and another joins.
	Traders []trader
}

// trader is moved by the next one's rumour, if the move is shown to mates.
type trader struct {
	Slot, Cue    int
	Rumour, Move float32
}

func (w *world) Spec() env.Spec {
	fields := []env.Field{env.Categories("cue", 3), env.Floats("rumour")}
	var spec env.Spec
	switch w.shown {
	case "state":
		spec.State = []env.Field{env.Floats("move")}
	case "field":
		fields = append(fields, env.Floats("move").ForCritic())
	case "mates":
		spec.Teams = []string{"firm"}
	}
	spec.Groups = []env.Group{{Name: env.DefaultGroup, Observation: fields, Action: []env.Head{env.Discrete("name", 3)}}}
	return spec
}

func (w *world) Reset(seed uint64, f *env.Frame) error {
	w.Seed, w.Age = seed, 0
	w.Traders = []trader{w.join(f, 0), w.join(f, 1)}
	w.show(f)
	return nil
}

func (w *world) join(f *env.Frame, number int) trader {
	team := ""
	if w.shown == "mates" {
		team = "firm"
	}
	return trader{Slot: f.JoinTeam("trader_"+strconv.Itoa(number), env.DefaultGroup, team)}
}

func (w *world) Step(f *env.Frame) error {
	for _, t := range w.Traders {
		f.Reward(t.Slot, w.swing*float64(t.Move))
		if int(f.Action(t.Slot)[0]) == t.Cue {
			f.Reward(t.Slot, 1)
		}
	}
	w.Age++
	if w.Age == steps/2 {
		f.End(w.Traders[1].Slot, env.Terminated)
		w.Traders[1] = w.join(f, 2)
	}
	w.show(f)
	if w.Age == steps {
		f.Over(env.Terminated)
	}
	return nil
}

func (w *world) show(f *env.Frame) {
	rng := rand.New(rand.NewPCG(w.Seed, uint64(w.Age)))
	draw := func() float32 { return 2*rng.Float32() - 1 }
	move := draw()
	for i := range w.Traders {
		w.Traders[i].Cue, w.Traders[i].Rumour, w.Traders[i].Move = rng.IntN(3), draw(), move
	}
	for i := range w.Traders {
		t := &w.Traders[i]
		if w.shown == "mates" {
			t.Move = w.Traders[1-i].Rumour
		}
		obs, _ := f.Ask(t.Slot)
		copy(obs, []float32{float32(t.Cue), t.Rumour, t.Move})
	}
	if w.shown == "state" {
		f.State()[0] = move
	}
}

func (w *world) Save() ([]byte, error) { return json.Marshal(w) }
func (w *world) Load(raw []byte) error { return json.Unmarshal(raw, w) }
