package api_test

import (
	"cmp"
	"encoding/json"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/env/envtest"
)

// siege has two teams of two. On the first step, an agent may give its life to breach a wall, which costs it 0.2.
// It is back on the third. On the sixth, each team is paid 1 for each of its breaches, and the one with more wins.
type siege struct {
	Steps  int
	Fallen [4]bool
	// With no teams the world pays each member by name, and tells nobody who has won.
	teams bool
	// fatal means that nobody comes back.
	fatal bool
}

var besiegers, banners = [4]string{"red_0", "blue_0", "red_1", "blue_1"}, []string{"red", "blue"}

func (s *siege) Spec() env.Spec {
	spec := env.Spec{Groups: []env.Group{{
		Name:        env.DefaultGroup,
		Observation: []env.Field{env.Categories("step", 7), env.Categories("fell", 2)},
		Action:      []env.Head{env.Discrete("breach", 2)},
	}}}
	if s.teams {
		spec.Teams = banners
	}
	return spec
}

func (s *siege) enter(f *env.Frame, i int) {
	if s.teams {
		f.JoinTeam(besiegers[i], env.DefaultGroup, banners[i%2])
	} else {
		f.Join(besiegers[i], env.DefaultGroup)
	}
}

func (s *siege) ask(f *env.Frame, i int) {
	obs, _ := f.Ask(i)
	obs[0] = float32(s.Steps)
	if s.Fallen[i] {
		obs[1] = 1
	}
}

func (s *siege) Reset(_ uint64, f *env.Frame) error {
	s.Steps, s.Fallen = 0, [4]bool{}
	for i := range besiegers {
		s.enter(f, i)
		s.ask(f, i)
	}
	return nil
}

func (s *siege) Step(f *env.Frame) error {
	s.Steps++
	var breaches [2]float64
	for i := range besiegers {
		if s.Steps == 1 && f.Action(i)[0] == 1 {
			s.Fallen[i] = true
			f.Reward(i, -0.2)
			f.End(i, env.Terminated)
		}
		if s.Fallen[i] {
			breaches[i%2]++
		}
		if s.Fallen[i] && s.Steps == 3 && !s.fatal {
			s.enter(f, i)
		}
		if !s.Fallen[i] || s.Steps >= 3 && !s.fatal {
			s.ask(f, i)
		}
	}
	if s.Steps == 6 {
		s.settle(f, breaches)
	}
	return nil
}

func (s *siege) settle(f *env.Frame, breaches [2]float64) {
	f.Over(env.Terminated)
	if !s.teams {
		for i, name := range besiegers {
			f.RewardByName(name, breaches[i%2])
		}
		return
	}
	f.RewardTeam("red", breaches[0])
	f.RewardTeam("blue", breaches[1])
	if lead := cmp.Compare(breaches[1], breaches[0]); lead == 0 {
		f.Tie()
	} else {
		f.Win(banners[max(lead, 0)])
	}
}

func (s *siege) Save() ([]byte, error) { return json.Marshal(s) }
func (s *siege) Load(raw []byte) error { return json.Unmarshal(raw, s) }

func registerSiege(name string, teams bool) string {
	return register(name, func() env.Env { return &siege{teams: teams} })
}

var small = surefoot.Settings{"threads": 1, "worlds": 4, "net.hidden": "16", "ppo.batch": 250, "learning_rate": 0.01}

func TestASacrificeIsLearnedAcrossARespawn(t *testing.T) {
	t.Parallel()
	envtest.Check(t, func() (env.Env, error) { return &siege{teams: true}, nil })
	name := registerSiege("siege", true)
	for _, algo := range []string{"ppo", "dqn"} {
		r := trained(t, name, with(small, surefoot.Settings{"algo": algo, "steps": 8000, "dqn.batch": 32}))
		// Each agent has two lives, which earn -0.2 and 2.
		if got := meanReturn(t, r.Run); math.Abs(got-0.9) > 1e-6 || !found(r) {
			t.Errorf("%s earns %v, with the findings %v", algo, got, codes(r))
		}
		if games := evaluate(t, r.Run, nil).Groups["default"].Games; games != nil {
			t.Errorf("a policy that plays both teams has the games %+v", games)
		}
	}
}

func TestTeamsByPatternTrainAsTheWorldsOwnDo(t *testing.T) {
	t.Parallel()
	settings := with(small, surefoot.Settings{"steps": 3000, "opponent": "random", "eval.keep": "last"})
	own := trained(t, registerSiege("siege with teams", true), settings)
	plain := registerSiege("siege without", false)
	_, err := attempt(t, plain, settings)
	expect(t, err, "is a third", "teams.red=")
	matched := trained(t, plain, with(settings, surefoot.Settings{"teams.a": "red_*", "teams.b": "blue_*"}))
	if !samePolicyFile(t, own.Run, matched.Run) || !found(own) || !found(matched) {
		t.Errorf("the weights differ, or there are findings: %v and %v", codes(own), codes(matched))
	}
	// The world's verdict and the returns give one answer, in which a random team draws by breaching twice.
	told := evaluate(t, own.Run, nil).Groups["default"].Games
	inferred := evaluate(t, matched.Run, nil).Groups["default"].Games
	if *told != *inferred || told.Wins == 0 || told.Draws == 0 || told.Losses > 0 {
		t.Errorf("the games are %+v and %+v", told, inferred)
	}
	for _, unused := range []surefoot.Settings{{"teams.green": "green_*"}, {"team_spirit": 1}} {
		if r := trained(t, plain, with(small, with(unused, surefoot.Settings{"steps": 100}))); !found(r, "team.unused") {
			t.Errorf("%v gives the findings %v", unused, codes(r))
		}
	}
}

func TestARunWithTeamsResumesBitForBit(t *testing.T) {
	t.Parallel()
	for name, settings := range map[string]surefoot.Settings{
		"memory":    {"net.memory": 3, "team_spirit": 0.5, "ppo.batch": 70, "ppo.epochs": 1},
		"self-play": {"opponent": "self", "overlap": true, "ppo.batch": 50, "ppo.epochs": 1},
		"dqn":       {"algo": "dqn", "dqn.burn_in": 100, "dqn.learn_every": 40, "dqn.batch": 16},
		"no teams":  {"ppo.batch": 50, "ppo.epochs": 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			settings = with(with(small, surefoot.Settings{"steps": 1000}), settings)
			registerTripping := func(trip func()) string {
				return register(t.Name(), func() env.Env {
					world := &siege{teams: name != "no teams", fatal: name == "no teams"}
					return tripwire{world, world, trip}
				})
			}
			unbroken := trained(t, registerTripping(func() {}), settings)
			result, resumes := interrupted(t, 47, settings, registerTripping)
			if resumes < 3 || !samePolicyFile(t, result.Run, unbroken.Run) || *result.MeanReturn != *unbroken.MeanReturn {
				t.Errorf("after %d resumes, it differs from an unbroken run", resumes)
			}
		})
	}
}

// tipster is the echo puzzle, with one more field before its own.
type tipster struct {
	puzzle
	marked bool
	tip    float32
}

func (p *tipster) Spaces() ([]env.Field, []env.Head) {
	fields, heads := p.puzzle.Spaces()
	tip := env.Floats("tip", 2)
	tip.CriticOnly = p.marked
	return slices.Insert(fields, 0, tip), heads
}

func (p *tipster) Observe(obs []float32, legal []bool) {
	obs[1] = p.tip
	p.puzzle.Observe(obs[2:], legal)
}

func registerTipster(name string, marked bool, tip float64) string {
	return register(name, func() env.Env {
		return env.OneAgent(&tipster{puzzle{rules: rules{start: anyState, step: echo}}, marked, float32(tip)})
	})
}

func TestFieldsForTheCriticNeverReachAPolicy(t *testing.T) {
	t.Parallel()
	settings := with(small, surefoot.Settings{"steps": 600, "algo": "pqn", "agent_ids": 2})
	without := trained(t, rules{start: anyState, step: echo}.register("no tip"), settings)
	marked, plain := registerTipster("marked tip", true, 5), registerTipster("plain tip", false, 5)
	named := trained(t, plain, with(settings, surefoot.Settings{"critic.fields": "t*"}))
	if !samePolicyFile(t, without.Run, trained(t, marked, settings).Run) {
		t.Error("the policy differs from that of a world with no such field")
	}
	got, want := policies(t, named.Run)[0], policies(t, without.Run)[0]
	if !slices.Equal(got.Params.Data, want.Params.Data) || !slices.Equal(got.Design.Ignored, []string{"tip"}) {
		t.Errorf("the policy of critic.fields has other weights, or ignores %q", got.Design.Ignored)
	}
	evaluate(t, named.Run, nil)

	file := filepath.Join(t.TempDir(), "play.sfrec")
	_, err := surefoot.Record(t.Context(), configure(t, marked, nil), surefoot.RecordOptions{By: "random", Out: file})
	if must(t, err); strings.Contains(string(read(t, file)), `"name":"tip"`) {
		t.Error("a recording has the field")
	}
	for fields, words := range map[string]string{"tips": "the nearest is tip", "*": "nothing to see"} {
		_, err := attempt(t, plain, surefoot.Settings{"critic.fields": fields})
		expect(t, err, words)
	}
	_, err = attempt(t, registerTipster("bad tip", true, math.NaN()), surefoot.Settings{"guard.on_fault": "stop"})
	expect(t, err, "tip[1] is NaN", "for the critic alone")
}
