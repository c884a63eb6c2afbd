package api_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/store/rundir"
	"github.com/surefoot-rl/surefoot/policy"
)

func tournament(t *testing.T, o surefoot.TournamentOptions, players ...string) surefoot.Result {
	t.Helper()
	o.Out = filepath.Join(t.TempDir(), "table")
	r, err := surefoot.Tournament(t.Context(), players, o)
	must(t, err)
	return r
}

func pairOf(table *surefoot.Table, player, opponent string) surefoot.Games {
	for _, p := range table.Pairs {
		if p.Player == player && p.Opponent == opponent {
			return p.Games
		} else if p.Player == opponent && p.Opponent == player {
			return p.Reversed()
		}
	}
	return surefoot.Games{}
}

func TestARunAloneMeetsItsPastSelvesAndTheScripts(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"unlike sides", "endless"} {
		run := trained(t, tugs[kind].register("cup "+kind, func() {}), with(tugging, surefoot.Settings{"steps": 4000})).Run
		o := surefoot.TournamentOptions{Games: 39, Noise: 1}
		r := tournament(t, o, run)
		table, levels := r.Tournament, []string{}
		for _, p := range table.Players {
			if p.Level != "" {
				levels = append(levels, p.Level)
			}
			if p.Matches != 9*40 || p.Name == "random" && p.Rating != 0 || p.RatingInterval[0] >= p.Rating {
				t.Errorf("%s: a row is %+v", kind, p)
			}
		}
		if table.Players[0].Name != "perfect" || !slices.Equal(levels, []string{"hard", "medium", "easy"}) {
			t.Errorf("%s: the table is %+v", kind, table.Players)
		}
		stored, err := rundir.ReadTournament(r.Run)
		if err != nil || !reflect.DeepEqual(stored.Tournament, *table) || table.Opening != 0 {
			t.Errorf("%s: the stored table is %+v, %v", kind, stored, err)
		}
		o.Settings = surefoot.Settings{"threads": 2, "worlds": 3}
		if again := tournament(t, o, run).Tournament; !reflect.DeepEqual(again, table) {
			t.Errorf("%s: with other threads and worlds, the table is %+v", kind, again.Players)
		}
	}
}

func TestAnEarlierPolicyHasOneNameEverywhere(t *testing.T) {
	t.Parallel()
	name := tugs["one policy"].register(t.Name(), func() {})
	settings := with(tugging, surefoot.Settings{"steps": 1500, "self_play.pool": 2, "checkpoint.every": "0s"})
	run := trained(t, name, with(settings, surefoot.Settings{"checkpoint.keep": 3})).Run
	steps := rundir.EarlierSteps(run)
	if len(steps) != 4 {
		t.Fatalf("the run has the policies of steps %v", steps)
	}
	for _, player := range []string{run + "@0", fmt.Sprint(run, "@", steps[1])} { // a past self, and a checkpoint
		table := tournament(t, surefoot.TournamentOptions{Games: 200}, player, "random").Tournament
		var want surefoot.Games
		for _, seat := range []string{"first", "second"} {
			want.Add(*evaluate(t, player, surefoot.Settings{"opponent": "random", "seat": seat}).Groups["guards"].Games)
		}
		if got := pairOf(table, player, "random"); got != want {
			t.Errorf("%s played %+v in the tournament, and %+v in an evaluation", player, got, want)
		}
		_, err := policy.Load(player)
		must(t, err)
		next := trained(t, name, with(settings, surefoot.Settings{"from": player, "opponent": player, "steps": 100}))
		evaluate(t, next.Run, nil)
	}
	_, err := surefoot.Evaluate(t.Context(), run+"@7", surefoot.EvalOptions{})
	expect(t, err, "no policy of step 7", fmt.Sprint("steps 0, ", steps[1]))
}

func TestAWorldWithNoChanceGetsRandomOpenings(t *testing.T) {
	t.Parallel()
	settings := surefoot.Settings{"steps": 100, "net.hidden": 8, "worlds": 4, "threads": 1}
	one, other := trained(t, "bao", settings).Run, trained(t, "bao", with(settings, surefoot.Settings{"agent_ids": 2})).Run
	varied := tournament(t, surefoot.TournamentOptions{Games: 40}, one, other).Tournament
	fixed := tournament(t, surefoot.TournamentOptions{Games: 40, Opening: new(0)}, one, other).Tournament
	if g := varied.FirstSeat; varied.Opening != 4 || g.Wins%20 == 0 || fixed.FirstSeat.Wins%20 != 0 {
		t.Errorf("the first seat played %+v after %d random steps, and %+v after none", g, varied.Opening, fixed.FirstSeat)
	}
}

func TestATournamentRefusesWhatItCannotPlay(t *testing.T) {
	t.Parallel()
	few := surefoot.Settings{"steps": 100, "net.hidden": 8, "worlds": 2, "threads": 1}
	run, alone := trained(t, "bao", few).Run, trained(t, "cartpole", few).Run
	taken := tournament(t, surefoot.TournamentOptions{Games: 2, Settings: surefoot.Settings{"environment": "bao"}},
		"greedy", "random").Run
	fixedSeat := surefoot.Settings{"seat": "first"}
	for words, c := range map[string]struct {
		players []string
		surefoot.TournamentOptions
	}{
		"the world is not known":     {players: []string{"greedy", "random"}},
		`no player named "gredy"`:    {players: []string{run, "gredy"}},
		"is not a run":               {players: []string{run + "-2"}},
		"is named twice":             {players: []string{run, run + "/"}},
		`"self" is no player`:        {players: []string{run, "self"}},
		"does not fit":               {players: []string{run, alone}},
		"only one agent":             {players: []string{alone}},
		"the limit is 64":            {players: slices.Repeat([]string{run}, 65)},
		"seat cannot be set":         {[]string{run}, surefoot.TournamentOptions{Settings: fixedSeat}},
		"already holds a tournament": {[]string{run}, surefoot.TournamentOptions{Out: taken}},
		"already holds a run":        {[]string{run}, surefoot.TournamentOptions{Out: run}},
	} {
		out := filepath.Join(t.TempDir(), "table")
		if c.Out == "" {
			c.Out = out
		}
		_, err := surefoot.Tournament(t.Context(), c.players, c.TournamentOptions)
		expect(t, err, words)
		if _, err := os.Stat(out); err == nil {
			t.Errorf("the refusal that says %q left a folder", words)
		}
	}
}

func TestAnInterruptedTournamentKeepsThePairsThatItPlayed(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	release := make(chan struct{})
	defer close(release)
	surefoot.RegisterOpponent("dawdler", func(env.Turn) error {
		cancel()
		<-release
		return nil
	})
	out := filepath.Join(t.TempDir(), "table")
	r, _ := surefoot.Tournament(ctx, []string{"greedy", "random", "dawdler"}, surefoot.TournamentOptions{
		Games: 4, Out: out, Settings: surefoot.Settings{"environment": "bao", "threads": 1},
	})
	stored, err := rundir.ReadTournament(out)
	if err != nil || r.Status != "interrupted" || stored.Status != r.Status || len(stored.Pairs) != 1 {
		t.Errorf("it gave %+v, and stored %+v, %v", r, stored, err)
	}
}
