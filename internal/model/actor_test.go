package model

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
	"github.com/surefoot-rl/surefoot/internal/model/nn"
)

func actorFor(t *testing.T, kind string, heads ...env.Head) (*Policy, *Actor) {
	group := env.Group{Name: "g", Observation: []env.Field{env.Floats("x", 2)}, Action: heads}
	p := New(Design{Group: group, Kind: kind, Hidden: []int{20}, Activation: "tanh", InputLimit: 10})
	a, err := NewActor(p, kernel.Available()[0])
	if err != nil {
		t.Fatal(err)
	}
	return p, a
}

func TestActionsAreDrawnInProportionAndNeverForbidden(t *testing.T) {
	for kind, want := range map[string][]float64{"": {0.25, 0, 0.75, 0}, Values: {0.2, 0, 0.8, 0}} {
		p, a := actorFor(t, kind, env.Discrete("move", 4))
		copy(nn.Row(p.Params.Data, p.Network.Bias(ActorOutput), 0), []float32{0, 1e30, float32(math.Log(3)), 50})
		const draws = 20_000
		rng, shares := rand.New(rand.NewPCG(1, 2)), make([]float64, 4)
		for range draws {
			a.Add([]float32{1, 2}, nil, []uint32{0b0101}, nil, rng)
		}
		if err := a.Run(map[string]float32{"": 1, Values: 0.4}[kind]); err != nil {
			t.Fatal(err)
		}
		for row := range draws {
			action, logProb, finite := a.Result(row)
			shares[int(action[0])] += 1.0 / draws
			if !finite || (kind == "" && math.Abs(math.Exp(float64(logProb))-want[int(action[0])]) > 1e-6) {
				t.Fatalf("action %v has log-probability %v", action, logProb)
			}
		}
		if shares[1] != 0 || shares[3] != 0 || math.Abs(shares[0]-want[0]) > 0.01 {
			t.Errorf("kind %q: the shares are %v, want %v", kind, shares, want)
		}
	}
}

func TestARowDoesNotDependOnItsBatch(t *testing.T) {
	p, a := actorFor(t, "", env.Discrete("move", 5), env.Continuous("aim", -1, 1, 2))
	p.Network.Init(p.Params.Data, rand.New(rand.NewPCG(1, 2)), ActorOutput, 1)
	var alone []float32
	for rows := 1; rows < 150; rows += 7 {
		for row := rows - 1; row >= 0; row-- {
			a.Add([]float32{float32(row), 0.3}, nil, []uint32{31}, nil, rand.New(rand.NewPCG(uint64(row), 0)))
		}
		if err := a.Run(1); err != nil {
			t.Fatal(err)
		}
		action, logProb, _ := a.Result(rows - 1)
		if got := append(slices.Clone(action), logProb); alone == nil {
			alone = got
		} else if !slices.Equal(got, alone) {
			t.Fatalf("among %d rows it gives %v, and alone %v", rows, got, alone)
		}
	}
}
