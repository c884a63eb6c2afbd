package godot_test

import (
	"encoding/json"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/internal/model"
)

type dictionary = map[string]any

// skirmish plays the editor's part, with three tanks a side. A match has six steps, and the second side wins 1 each.
// On step N, tank N of each side is destroyed. It is back two steps later, apart from the third.
// The change, if there is one, alters the message of each step, which is 0 for a reset.
func (s *session) skirmish(change func(step int, message dictionary, infos []dictionary)) {
	const tanks, steps = 6, 6
	isOut := func(tank, step int) bool { return step > tank%3 && (step < tank%3+3 || tank%3 == 2) }
	g := s.dial()
	defer func() { _ = g.Close() }()
	g.receive()
	g.answer(info(tanks, `"agent_policy_names":`+list(`"shared_policy"`, tanks)+`,"observation_space":{`+
		`"hidden":{"size":[1],"space":"box","critic_only":true},"obs":{"size":[1],"space":"box"}},`+
		`"action_space":{"turn":{"size":1,"action_type":"continuous"}}`))
	for step := 0; ; step++ {
		var call struct{ Type string }
		if json.Unmarshal([]byte(g.receive()), &call) != nil || call.Type == "close" {
			return
		}
		kind := "step"
		if call.Type == "reset" {
			kind, step = "reset", 0
		}
		var obs, infos []dictionary
		rewards, dones := make([]float64, tanks), make([]bool, tanks)
		for tank := range tanks {
			obs = append(obs, dictionary{"hidden": []int{step}, "obs": []int{tank}})
			infos = append(infos, dictionary{
				"team": []string{"blue", "red"}[tank/3], "out_of_play": isOut(tank, step), "match_over": step == steps,
			})
			if step == steps && tank >= 3 {
				rewards[tank] = 1
			}
		}
		infos[0]["winner"], infos[1]["global_state"] = "red", []int{step, step}
		message := dictionary{"type": kind, "obs": obs, "reward": rewards, "done": dones, "info": infos}
		if change != nil {
			change(step, message, infos)
		}
		text, _ := json.Marshal(message)
		g.send(framed(string(text)))
	}
}

// wantReturn allows for a match that was cut short.
func wantReturn(t *testing.T, r surefoot.Result, want float64) {
	t.Helper()
	if got := *r.Groups["default"].MeanReturn; math.Abs(got-want) > 0.02 {
		t.Errorf("the mean return is %v; want %v", got, want)
	}
}

func TestATankThatIsOutOfPlayIsPaidForTheWin(t *testing.T) {
	t.Parallel()
	s := listen(t, surefoot.Settings{"opponent": "self", "seat": "second", "steps": 400})
	s.skirmish(nil)
	r := s.finishes()
	wantReturn(t, r, 0.6) // the three have five lives between them, and the last of each is paid
	policies, err := model.ReadFile(filepath.Join(r.Run, model.FileName))
	if err != nil {
		t.Fatal(err)
	}
	if p := policies[0]; len(p.Schema.World.Observation) != 1 || !slices.Equal(p.Design.Ignored, []string{"hidden"}) {
		t.Errorf("the policy sees %+v, and ignores %q", p.Schema.World.Observation, p.Design.Ignored)
	}
}

func TestTeamsFromTheSettingsNeedNothingOfThePlugin(t *testing.T) {
	t.Parallel()
	s := listen(t, surefoot.Settings{
		"opponent": "self", "seat": "second", "steps": 900, "teams.blue": []string{"0", "1", "2"},
		"teams.red": []string{"3", "4", "5"},
	})
	s.skirmish(func(step int, message dictionary, _ []dictionary) {
		delete(message, "info")
		rewards, dones := message["reward"].([]float64), message["done"].([]bool)
		for tank := range dones {
			rewards[tank], dones[tank] = 0, step%6 == 0 || step%6 == tank%3+1
			if step%6 == 0 && tank >= 3 {
				rewards[tank] = 1
			}
		}
	})
	wantReturn(t, s.finishes(), 0.5)
}

func TestAnEliminatedTankIsPaidWhenAllResetTogether(t *testing.T) {
	t.Parallel()
	s := listen(t, surefoot.Settings{"godot.reset": "together", "steps": 1200})
	s.skirmish(func(step int, message dictionary, infos []dictionary) {
		for tank, info := range infos {
			delete(info, "match_over")
			info["out_of_play"] = tank == 3 && step >= 2
			message["done"].([]bool)[tank] = step == 6 || step == 2 && (tank == 3 || tank == 4)
		}
	})
	wantReturn(t, s.finishes(), 2.0/6) // tank 4 has restarted by itself, so its reward comes from no action
}

func TestMistakesInAnInfoAreNamed(t *testing.T) {
	t.Parallel()
	for want, c := range map[string]struct {
		code, key string
		step      int
		value     any
	}{
		`the winner "rde", which is no team`:   {"env.protocol", "winner", 6, "rde"},
		"the winner true, which is no team":    {"env.protocol", "winner", 6, true},
		"global_state has 1 values, and had 2": {"obs.shape", "global_state", 3, []int{1}},
		`global_state holds "(0, 1)"`:          {"obs.shape", "global_state", 3, []string{"(0, 1)"}},
		"the limit is 65536":                   {"obs.shape", "global_state", 3, make([]int, 1<<16+1)},
		"global_state[1]":                      {"obs.nonfinite", "global_state", 3, []any{0, nil}},
	} {
		s, made := listen(t, nil), false
		s.skirmish(func(step int, _ dictionary, infos []dictionary) {
			if step == c.step && !made {
				infos[0][c.key], made = c.value, true
			}
		})
		mentions(t, s.finishes(c.code).Findings[0].Message, want)
	}
}

func TestAMatchThatWasNotAnnouncedStillEnds(t *testing.T) {
	t.Parallel()
	s, longest := listen(t, nil), 0
	s.skirmish(func(step int, _ dictionary, infos []dictionary) {
		longest = max(longest, step)
		for _, info := range infos {
			delete(info, "out_of_play")
			if info["match_over"] == false {
				delete(info, "match_over")
			}
		}
	})
	if r := s.finishes("done.key"); longest != 6 || !strings.Contains(r.Findings[0].Message, "match_over") {
		t.Errorf("a match had %d steps, with %+v", longest, r.Findings)
	}
}
