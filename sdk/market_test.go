package sdk_test

import (
	"fmt"
	"maps"
	"testing"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/env"
)

// market is the twin of testdata/market.c.
type market struct {
	rent         float64
	f            *env.Frame
	random       uint32
	steps, names int
	stalls       [5]stall
}

type stall struct {
	slot             int
	asked, ownsWares bool
}

var sellers = env.Group{
	Name: `"sellers"`, Observation: []env.Field{env.Floats("stock", 2)},
	Action: []env.Head{{
		Name:  "price",
		Kind:  env.KindContinuous,
		Shape: []int{2},
		Low:   []float32{0, -3},
		High:  []float32{0.5, 3},
	}},
}

func (*market) Spec() env.Spec {
	prices := env.Floats("prices", 2, 2).Within(0, 2.5)
	prices.Scale = 0.25
	return env.Spec{Groups: []env.Group{{
		Name: "buyers", Observation: []env.Field{prices, env.Categories("mood", 3)},
		Action: []env.Head{env.Discrete("ware", 3), env.Binary("haggle", 2), env.Continuous("bid", -0.1, 7)},
	}}}
}

func (m *market) roll(sides uint32) int {
	m.random = m.random*1664525 + 1013904223
	return int(m.random >> 16 % sides)
}

func (m *market) look(obs []float32, legal []bool) {
	all, allowed := make([]float32, 5), []bool{true, true, true, true, true, true, true}
	for i := range 4 {
		all[i] = float32(m.roll(9)) / 4
	}
	all[4] = float32(m.roll(3))
	allowed[m.roll(3)] = false
	allowed[3+m.roll(4)] = false
	copy(obs, all)
	copy(legal, allowed)
}

func (m *market) ask(s *stall) {
	m.look(m.f.Ask(s.slot))
	s.asked = true
}

func (m *market) join(s *stall) {
	group := "buyers"
	s.ownsWares = m.steps > 3 && m.roll(2) == 1
	if s.ownsWares {
		m.f.Declare(sellers)
		group = sellers.Name
	}
	s.slot = m.f.Join(fmt.Sprint("trader_", m.names), group)
	m.names++
	m.ask(s)
}

func (m *market) step(s *stall) {
	fate := m.roll(12)
	if s.slot < 0 {
		if fate < 6 {
			m.join(s)
		}
		return
	}
	for i := 0; s.asked && i < len(m.f.Action(s.slot)); i++ {
		m.f.Reward(s.slot, float64(m.f.Action(s.slot)[i])*float64(i+1))
	}
	s.asked = false
	if fate == 0 {
		m.ask(s)
	}
	if fate < 4 {
		m.look(m.f.End(s.slot, env.Ending(1+m.roll(3))))
		s.asked = false
	}
	switch {
	case fate < 2:
		s.slot = -1
		m.f.Count("left")
		m.f.Measure("fate", float64(fate)+0.5)
	case fate == 4:
		m.f.Reward(s.slot, m.rent)
	default:
		m.ask(s)
	}
}

func (m *market) Reset(seed uint64, f *env.Frame) error {
	*m = market{rent: m.rent, f: f, random: uint32(seed>>32) ^ uint32(seed)}
	for i := range m.stalls {
		m.join(&m.stalls[i])
	}
	return nil
}

func (m *market) Step(f *env.Frame) error {
	m.f, m.steps = f, m.steps+1
	for i := range m.stalls {
		m.step(&m.stalls[i])
	}
	if m.roll(30) == 0 {
		f.Over(env.Ending(2 + m.roll(2)))
	}
	return nil
}

func TestAWorldInCTrainsToTheWeightsOfItsTwinInGo(t *testing.T) {
	t.Parallel()
	surefoot.Register(env.Definition{Name: "market",
		Options: env.Options{"rent": 0.0},
		New: func(o env.Options) (env.Env, error) {
			return &market{rent: o["rent"].(float64)}, nil
		}})
	settings := surefoot.Settings{
		"steps":                  3000,
		"worlds":                 3,
		"env.rent":               -0.75,
		"max_episode_steps":      40,
		"normalize.observations": false,
	}
	inGo := train(t, "market", settings)
	inC := train(t, "exec:"+compileC(t, "market"), settings)
	wantFindings(t, inC)
	if inC.World["fate"] == 0 || !maps.Equal(inC.World, inGo.World) {
		t.Errorf("the C world measured %v, and the Go one %v", inC.World, inGo.World)
	}
	if len(inC.Groups) != 2 || inC.Counts["left"] == 0 || !maps.Equal(inC.Counts, inGo.Counts) {
		t.Errorf("the C world has groups %v and counts %v; the Go one has counts %v", inC.Groups, inC.Counts, inGo.Counts)
	}
	if policyOf(t, inC) != policyOf(t, inGo) {
		t.Errorf("the policies differ; the returns are %v in C and %v in Go", *inC.MeanReturn, *inGo.MeanReturn)
	}
}
