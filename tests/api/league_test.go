package api_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/dustin/go-humanize"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/seeds"
	"github.com/surefoot-rl/surefoot/internal/testutil"
)

// tug has two teams of three, whose members each pull by naming a cue. One that names another falls, and misses a step.
// After six steps, the team that has pulled more wins. Scouts have two cues, and guards three.
type tug struct {
	Seed   seeds.Seed
	Steps  int
	Pulls  [2]int
	Cues   [6]int
	Fallen [6]bool
	// groups has s or g for each member. They are red and blue in turn.
	groups  string
	endless bool
}

var tugGroups = map[rune]env.Group{
	's': {Name: "scouts", Observation: []env.Field{env.Categories("cue", 2)}, Action: []env.Head{env.Discrete("pull", 2)}},
	'g': {Name: "guards", Observation: []env.Field{env.Categories("cue", 3)}, Action: []env.Head{env.Discrete("pull", 3)}},
}

func (g *tug) Spec() env.Spec {
	spec := env.Spec{Teams: banners, Endless: g.endless}
	for _, letter := range "sg" {
		if strings.ContainsRune(g.groups, letter) {
			spec.Groups = append(spec.Groups, tugGroups[letter])
		}
	}
	return spec
}

func (g *tug) ask(f *env.Frame, i int, joins bool) {
	if joins {
		f.JoinTeam(fmt.Sprint(banners[i%2], "_", i/2), tugGroups[rune(g.groups[i])].Name, banners[i%2])
	}
	obs, legal := f.Ask(i)
	g.Seed = g.Seed.Numbered(0)
	g.Cues[i] = int(g.Seed>>33) % len(legal)
	obs[0] = float32(g.Cues[i])
}

func (g *tug) Reset(seed uint64, f *env.Frame) error {
	*g = tug{Seed: seeds.Seed(seed), groups: g.groups, endless: g.endless}
	for i := range g.Cues {
		g.ask(f, i, true)
	}
	return nil
}

func (g *tug) Step(f *env.Frame) error {
	for i, fallen := range g.Fallen {
		g.Fallen[i] = !fallen && int(f.Action(i)[0]) != g.Cues[i]
		if g.Fallen[i] {
			f.End(i, env.Terminated)
			continue
		}
		if !fallen {
			g.Pulls[i%2]++
			f.Reward(i, 0.2)
		}
		g.ask(f, i, fallen)
	}
	if g.Steps++; g.Steps%6 != 0 {
		return nil
	}
	if lead := cmp.Compare(g.Pulls[1], g.Pulls[0]); lead == 0 {
		f.Tie()
	} else {
		f.Win(banners[max(lead, 0)])
		f.RewardTeam(banners[max(lead, 0)], 0.2)
	}
	if g.Pulls = [2]int{}; !g.endless {
		f.Over(env.Terminated)
	}
	return nil
}

func (g *tug) Save() ([]byte, error) { return json.Marshal(g) }
func (g *tug) Load(raw []byte) error { return json.Unmarshal(raw, g) }

// pullsRight always does.
func pullsRight(turn env.Turn) error {
	turn.Action[0] = turn.Obs[0]
	return nil
}

func (g tug) register(name string, trip func()) string {
	surefoot.Register(env.Definition{
		Name: name, Opponents: map[string]env.Opponent{"perfect": pullsRight},
		New: func(env.Options) (env.Env, error) {
			world := new(g)
			return tripwire{world, world, trip}, nil
		},
	})
	return name
}

var tugs = map[string]tug{
	"one policy": {groups: "gggggg"}, "unlike sides": {groups: "sgsgsg"}, "mixed sides": {groups: "ssgggg"},
	"endless": {groups: "gggggg", endless: true}, "endless and unlike": {groups: "sgsgsg", endless: true},
}

var tugging = with(small, surefoot.Settings{"opponent": "self", "steps": 6000, "ppo.epochs": 2, "ppo.entropy": 0.01})

func eachTug(t *testing.T, test func(t *testing.T, world tug)) {
	for name, world := range tugs {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, world)
		})
	}
}

func TestTeamsLearnAgainstEveryKindOfOpponent(t *testing.T) {
	t.Parallel()
	eachTug(t, func(t *testing.T, world tug) {
		name := world.register(t.Name(), func() {})
		first := trained(t, name, tugging)
		if s := first.SelfPlay; *s.Rating < 100 || len(s.PastSelves) != 16 || !found(first) {
			t.Errorf("self-play gave the rating %v, and the findings %v: %+v", *s.Rating, codes(first), s)
		}
		if !strings.Contains(string(read(t, first.Run, "metrics.jsonl")), `"rating":`) {
			t.Error("the metrics have no rating")
		}
		runs := []string{first.Run}
		for _, opponent := range []string{"random", "perfect", first.Run + "@0"} {
			runs = append(runs, trained(t, name, with(tugging, surefoot.Settings{"opponent": opponent, "steps": 3000})).Run)
		}
		for _, run := range runs {
			for _, seat := range []string{"first", "second"} {
				games := 0
				for _, g := range evaluate(t, run, surefoot.Settings{"opponent": "perfect", "seat": seat}).Groups {
					if g.Games != nil && g.Draws == g.Matches {
						games += int(g.Matches)
					}
				}
				if games < 15 {
					t.Errorf("%s draws %d games with perfect play, from the %s seat", run, games, seat)
				}
			}
		}
	})
}

func TestAPythonFunctionPlaysATeamOfSeveralGroups(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "team.py")
	must(t, os.WriteFile(file, []byte("def pull(obs, mask):\n    return int(obs)\n"), 0o666))
	name := tugs["mixed sides"].register(t.Name(), func() {})
	settings := with(tugging, surefoot.Settings{
		"steps": 500, "python.executable": testutil.Python(t), "eval.keep": "last",
	})
	inGo := trained(t, name, with(settings, surefoot.Settings{"opponent": "perfect"}))
	inPython := trained(t, name, with(settings, surefoot.Settings{"opponent": file + ":pull"}))
	if !samePolicyFile(t, inGo.Run, inPython.Run) {
		t.Error("the same script in Go and in Python gives other weights")
	}
	table := tournament(t, surefoot.TournamentOptions{Games: 4}, inGo.Run, "perfect", file+":pull").Tournament
	if g := pairOf(table, "perfect", file+":pull"); g.Draws != 4 {
		t.Errorf("the two scripts played %+v", g)
	}
}

func TestSelfPlayBetweenTeamsRepeatsBitForBit(t *testing.T) {
	t.Parallel()
	eachTug(t, func(t *testing.T, world tug) {
		// Batches are so short that past selves retire in mid-match.
		settings := with(tugging, surefoot.Settings{
			"steps": 1200, "ppo.batch": 25, "ppo.epochs": 1, "self_play.pool": 4, "overlap": world.groups == "sgsgsg",
		})
		registerTripping := func(trip func()) string { return world.register(t.Name(), trip) }
		unbroken := trained(t, registerTripping(func() {}), settings)
		result, resumes := interrupted(t, 83, settings, registerTripping)
		sameLeague := reflect.DeepEqual(result.SelfPlay, unbroken.SelfPlay)
		if resumes < 3 || !samePolicyFile(t, result.Run, unbroken.Run) || !sameLeague || result.SelfPlay.Matches == 0 {
			t.Errorf("after %d resumes, it has %+v; unbroken, %+v", resumes, result.SelfPlay, unbroken.SelfPlay)
		}
	})
}

func TestSelfPlayThatLearnsNothingIsToldSoUntilItLearns(t *testing.T) {
	t.Parallel()
	name := tugs["one policy"].register(t.Name(), func() {})
	r := trained(t, name, with(tugging, surefoot.Settings{
		"learning_rate": 1e-9, "steps": 30_000, "ppo.epochs": 1, "self_play.latest": 0, "self_play.random": 0,
	}))
	if !slices.Contains(codes(r), "rating.flat") {
		t.Fatalf("the findings are %v, with %+v", codes(r), r.SelfPlay)
	}
	if message, now := r.Findings[0].Message, "after "+humanize.Comma(r.Steps); !strings.Contains(message, now) {
		t.Errorf("the warning has old figures: %s", message)
	}
	other := filepath.Join(t.TempDir(), "run")
	must(t, os.CopyFS(other, os.DirFS(r.Run)))
	changed, err := tryResuming(t, other, surefoot.Settings{"opponent": "random", "steps": 31_000})
	if err != nil || slices.Contains(codes(changed), "rating.flat") {
		t.Errorf("once self-play has stopped, it has %v and %v", codes(changed), err)
	}
	r, err = tryResuming(t, r.Run, surefoot.Settings{"learning_rate": 0.1, "steps": 50_000, "schedule": "constant"})
	if err != nil || !found(r) {
		t.Errorf("once it learns, it has %v and %v", codes(r), err)
	}
}

func TestAFixedSeatIsRefusedOnlyIfAGroupWouldNeverLearn(t *testing.T) {
	t.Parallel()
	settings := with(tugging, surefoot.Settings{"seat": "first", "steps": 2000})
	trained(t, tugs["mixed sides"].register("mixed tug", func() {}), settings)
	_, err := attempt(t, tugs["unlike sides"].register("unlike tug", func() {}), settings)
	expect(t, err, "group guards", "would never learn")
}

// contest has a team of one group and a team of another, and never says who has won. The first is paid its choice.
type contest struct{}

func (contest) Spec() env.Spec {
	return env.Spec{Teams: banners, Groups: []env.Group{tugGroups['s'], tugGroups['g']}}
}

func (contest) Reset(_ uint64, f *env.Frame) error {
	f.Ask(f.JoinTeam("a", "scouts", "red"))
	f.Ask(f.JoinTeam("b", "guards", "blue"))
	return nil
}

func (contest) Step(f *env.Frame) error {
	f.RewardTeam("red", float64(f.Action(0)[0]))
	f.Over(env.Terminated)
	return nil
}

func TestWithNoOpponentTheTeamThatIsPaidMoreWins(t *testing.T) {
	t.Parallel()
	name := register("contest", func() env.Env { return contest{} })
	r := trained(t, name, with(small, surefoot.Settings{"steps": 1000}))
	groups := evaluate(t, r.Run, nil).Groups
	if red, blue := groups["scouts"].Games, groups["guards"].Games; red == nil || red.Wins != 100 || blue.Losses != 100 {
		t.Errorf("the games went %+v and %+v", red, blue)
	}
}

// The run in testdata was stored by the first release.
func TestStoredSelfPlayGoesOnWithItsPastSelves(t *testing.T) {
	t.Parallel()
	run := filepath.Join(t.TempDir(), "run")
	must(t, os.CopyFS(run, os.DirFS(filepath.Join("testdata", "v1-self-play"))))
	r, err := tryResuming(t, run, surefoot.Settings{"steps": 4000})
	must(t, err)
	selves := r.SelfPlay.PastSelves
	if first, last := selves[0], selves[len(selves)-1]; first.Rating != nil || first.Share != last.Share {
		t.Errorf("the past selves are %+v", selves)
	}
	evaluate(t, run+"@0", nil)
}
