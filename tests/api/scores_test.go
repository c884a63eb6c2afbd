package api_test

import (
	"bytes"
	"context"
	"fmt"
	"image/gif"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/testutil"
)

var oneChoice = []env.Group{{
	Name: env.DefaultGroup, Observation: []env.Field{env.Floats("cue")}, Action: []env.Head{env.Discrete("key", 2)},
}}

// forfeit is a game that its first player loses with the first move, so the second never acts.
type forfeit struct {
	loser, winner float64 // what each is paid
	unnamed       bool    // the second player never joins
}

func (forfeit) Spec() env.Spec { return env.Spec{Groups: oneChoice, MaxAgents: 1} }

func (g forfeit) Reset(_ uint64, f *env.Frame) error {
	f.Ask(f.Join("first", env.DefaultGroup))
	return nil
}

func (g forfeit) Step(f *env.Frame) error {
	f.Reward(0, g.loser)
	if !g.unnamed {
		f.Reward(f.Join("second", env.DefaultGroup), g.winner)
	}
	f.Over(env.Terminated)
	return nil
}

func TestAGameThatEndsBeforeTheLearnerMovesIsScored(t *testing.T) {
	t.Parallel()
	for name, game := range map[string]forfeit{
		"zero-sum": {loser: -1, winner: 1}, "winner-paid": {winner: 1},
		"points": {loser: 2, winner: 5}, "unnamed": {loser: -1, unnamed: true},
	} {
		world := register("forfeit-"+name, func() env.Env { return game })
		r := trained(t, world, surefoot.Settings{"steps": 200, "opponent": "random"})
		if *r.MeanReturn != game.loser {
			t.Errorf("%s: training's mean is %v, and so counts lives that never acted", name, *r.MeanReturn)
		}
		g := evaluate(t, r.Run, surefoot.Settings{"seat": "second"}).Groups[env.DefaultGroup]
		if g.Episodes != 100 || g.Wins != 100 || *g.MeanReturn != game.winner || *g.MeanLength != 0 {
			t.Errorf("%s, as the second player: %+v, %+v", name, g, g.Games)
		}
		g = evaluate(t, r.Run, nil).Groups[env.DefaultGroup]
		if g.Matches != 100 || g.Wins+g.Losses != 100 || g.Wins < 35 || g.Losses < 35 {
			t.Errorf("%s, in either seat: %+v", name, g.Games)
		}
		both := evaluate(t, r.Run, surefoot.Settings{"opponent": "none"})
		want := game.loser // with no opponent, only a zero-sum game counts a player who never acted
		if game.loser+game.winner == 0 {
			want = 0
		}
		if *both.MeanReturn != want || both.Episodes != 100 {
			t.Errorf("%s, on both sides: %+v", name, both.Groups)
		}
	}
}

// handicap has the second player lose 3 points to the first one's move, and win 1 back with its own.
type handicap struct{ moves int }

func (*handicap) Spec() env.Spec { return forfeit{}.Spec() }

func (h *handicap) Reset(_ uint64, f *env.Frame) error {
	h.moves = 0
	f.Ask(f.Join("first", env.DefaultGroup))
	f.Join("second", env.DefaultGroup)
	return nil
}

func (h *handicap) Step(f *env.Frame) error {
	points := []float64{3, -1}[h.moves]
	f.Reward(0, points)
	f.Reward(1, -points)
	h.moves++
	f.Ask(1)
	if h.moves == 2 {
		f.Over(env.Terminated)
	}
	return nil
}

func TestPointsLostBeforeAFirstMoveCountInAGame(t *testing.T) {
	t.Parallel()
	world := register("handicap", func() env.Env { return &handicap{} })
	r := trained(t, world, surefoot.Settings{"steps": 200, "opponent": "random", "seat": "second"})
	g := evaluate(t, r.Run, nil).Groups[env.DefaultGroup]
	if *r.MeanReturn != 1 || *g.MeanReturn != -2 || g.Losses != 100 {
		t.Errorf("it trained to %v, and scored %v: %+v", *r.MeanReturn, *g.MeanReturn, g.Games)
	}
}

// logbook pays 1 a step for so many steps. If it is endless, its agent is then born again.
type logbook struct {
	length, step int
	endless      bool
}

func (l *logbook) Spec() env.Spec {
	return env.Spec{Groups: oneChoice, MaxAgents: 1, Endless: l.endless}
}

func (l *logbook) Reset(_ uint64, f *env.Frame) error {
	l.step = 0
	f.Ask(f.Join("reader", env.DefaultGroup))
	return nil
}

func (l *logbook) Step(f *env.Frame) error {
	l.step++
	f.Reward(0, 1)
	f.Count("steps")
	if l.step%l.length == 0 {
		f.End(0, env.Terminated)
	}
	obs, _ := f.Ask(0)
	obs[0] = float32(l.step % 7)
	if l.step == l.length && !l.endless {
		f.Over(env.Terminated)
	}
	return nil
}

func following(t *testing.T, progress func(surefoot.Progress)) surefoot.Options {
	return surefoot.Options{Out: filepath.Join(t.TempDir(), "run"), Progress: progress}
}

func TestLongEpisodesAreNeitherCutNorCalledEndless(t *testing.T) {
	testutil.Heavy(t)
	t.Parallel()
	for name, c := range map[string]struct {
		world           logbook
		steps, episodes int
		want            float64
		cut             int64
		warned          bool
	}{
		"seen to end":         {logbook{length: 11_000}, 12_000, 2, 11_000, 0, false},
		"not seen to end":     {logbook{length: 25_000}, 3000, 2, 25_000, 0, true},
		"never ending":        {logbook{length: 1 << 30}, 3000, 2, 10_000, 2, true},
		"many lives in a row": {logbook{length: 3000, endless: true}, 100, 7, 3000, 0, false},
		"long lives":          {logbook{length: 11_000, endless: true}, 12_000, 2, 11_000, 0, false},
		"a life with no end":  {logbook{length: 1 << 30, endless: true}, 100, 1, 10_000, 1, false},
	} {
		world := register("logbook "+name, func() env.Env { return new(c.world) })
		warned := false
		config := configure(t, world, surefoot.Settings{"steps": c.steps, "worlds": 1, "net.hidden": 16, "ppo.epochs": 1})
		r, err := surefoot.Train(t.Context(), config, following(t, func(p surefoot.Progress) {
			warned = warned || slices.Contains(codes(p.Result), "episode.endless")
		}))
		warned = warned || slices.Contains(codes(r), "episode.endless")
		if err != nil || warned != c.warned {
			t.Errorf("%s: training gave %v and %v", name, codes(r), err)
		}
		scored, err := surefoot.Evaluate(t.Context(), r.Run, surefoot.EvalOptions{Episodes: c.episodes})
		g, steps := scored.Groups[env.DefaultGroup], int64(c.want)*int64(c.episodes)
		if err != nil || *g.MeanReturn != c.want || g.Cut != c.cut {
			t.Errorf("%s: scored %v with %d cut: %v", name, *g.MeanReturn, g.Cut, err)
		}
		if scored.Steps != steps || scored.Counts["steps"] != steps {
			t.Errorf("%s: it took %d steps, and counted %v", name, scored.Steps, scored.Counts)
		}
	}
}

// quiz has each player in turn name a cue. If they are rivals, a right answer is paid for by the others.
type quiz struct {
	players, turn int
	rivals        bool
	cue           int
	*rand.Rand
}

func (*quiz) Spec() env.Spec { return forfeit{}.Spec() }

func (q *quiz) Reset(seed uint64, f *env.Frame) error {
	q.turn, q.Rand = 0, rand.New(rand.NewPCG(seed, 0))
	for player := range q.players {
		f.Join(fmt.Sprint("player_", player), env.DefaultGroup)
	}
	q.ask(f)
	return nil
}

func (q *quiz) ask(f *env.Frame) {
	q.cue = q.IntN(2)
	obs, _ := f.Ask(q.turn % q.players)
	obs[0] = float32(q.cue)
}

func (q *quiz) Step(f *env.Frame) error {
	if mover := q.turn % q.players; int(f.Action(mover)[0]) == q.cue {
		f.Reward(mover, 1)
		for other := 1; other < q.players && q.rivals; other++ {
			f.Reward((mover+other)%q.players, -1/float64(q.players-1))
		}
	}
	q.turn++
	q.ask(f)
	if q.turn == 4*q.players {
		f.Over(env.Terminated)
	}
	return nil
}

func TestAZeroSumGameShowsItsWinsAgainstARandomPlayer(t *testing.T) {
	t.Parallel()
	settings := surefoot.Settings{"steps": 9000, "net.hidden": []int{16}, "ppo.batch": 500, "learning_rate": 0.01}
	for _, game := range []quiz{{players: 2, rivals: true}, {players: 3, rivals: true}, {players: 2}} {
		made, refused := 0, false
		world := fmt.Sprint("quiz ", game.players, game.rivals)
		surefoot.Register(env.Definition{Name: world, New: func(env.Options) (env.Env, error) {
			made++
			if refused && made > 16 {
				return nil, os.ErrExist
			}
			return new(game), nil
		}})
		r := trained(t, world, settings)
		games := r.Groups[env.DefaultGroup].AgainstRandom
		if game.rivals != (games != nil) || game.rivals && games.WinRate < 0.85 {
			t.Fatalf("%s: %+v", world, games)
		}
		if game.rivals != bytes.Contains(read(t, r.Run, "metrics.jsonl"), []byte("wins_against_random")) {
			t.Errorf("%s: the metrics do not agree with the result", world)
		}
		made, refused = 0, true
		alone := trained(t, world, settings)
		same := slices.Equal(policies(t, alone.Run)[0].Params.Data, policies(t, r.Run)[0].Params.Data)
		if alone.Groups[env.DefaultGroup].AgainstRandom != nil || !same {
			t.Errorf("%s: with no worlds for side games, it has their score, or other weights", world)
		}
	}
}

func TestARunShowsReturnsBeforeItsFirstUpdateAndCountsEveryStepWhenInterrupted(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	allowed := make(chan struct{}, 1)
	world := rules{start: anyState, step: func(*puzzle, int) (float64, env.Ending) {
		select {
		case <-allowed:
		case <-ctx.Done():
		}
		return 5, env.Terminated
	}}.register("one step for each report")
	config := configure(t, world, surefoot.Settings{"worlds": 1, "steps": 1 << 20, "ppo.batch": 1 << 20})
	r, _ := surefoot.Train(ctx, config, following(t, func(p surefoot.Progress) {
		if p.MeanReturn != nil {
			cancel()
		}
		select {
		case allowed <- struct{}{}:
		default:
		}
	}))
	if r.Status != "interrupted" || r.Steps == 0 || r.SavedSteps == nil || *r.SavedSteps != 0 || *r.MeanReturn != 5 {
		t.Fatalf("got %+v", r)
	}
	resumed, err := tryResuming(t, r.Run, surefoot.Settings{"steps": 100})
	if err != nil || resumed.Steps != 100 || resumed.SavedSteps != nil {
		t.Errorf("resumed: %+v, %v", resumed, err)
	}
}

func TestAVideoShowsTheScoredEpisodes(t *testing.T) {
	t.Parallel()
	run, path := trained(t, "cartpole", surefoot.Settings{"steps": 100}).Run, filepath.Join(t.TempDir(), "play.gif")
	plain, _ := surefoot.Evaluate(t.Context(), run, surefoot.EvalOptions{Episodes: 2, Noise: 1})
	filmed, err := surefoot.Evaluate(t.Context(), run, surefoot.EvalOptions{Episodes: 2, Noise: 1, Video: path})
	if err != nil || *filmed.MeanReturn != *plain.MeanReturn || filmed.Video.Episodes != 2 {
		t.Fatalf("got %+v, %v; with no video, %+v", filmed, err, plain)
	}
	before := read(t, filepath.Dir(path), "play.gif")
	animation, err := gif.DecodeAll(bytes.NewReader(before))
	if err != nil || int64(len(animation.Image)) != plain.Steps+2 || animation.Delay[1] != 2 {
		t.Fatalf("the video of %d steps: %v", plain.Steps, err)
	}

	blind := trained(t, rules{start: anyState, step: echo}.register("undrawn"), surefoot.Settings{"steps": 100}).Run
	_, err = surefoot.Evaluate(t.Context(), blind, surefoot.EvalOptions{Video: path})
	expect(t, err, "does not draw itself")
	left, _ := os.ReadDir(filepath.Dir(path))
	if len(left) != 1 || !bytes.Equal(read(t, filepath.Dir(path), "play.gif"), before) {
		t.Errorf("the refusal changed the video, or left %v", left)
	}
}

// slideshow is a logbook that takes four seconds a step to watch.
type slideshow struct{ logbook }

func (*slideshow) Draw(c env.Canvas) {
	c.View(0, 0, 100, 1)
	c.Pace(4)
}

func TestAVideoIsBounded(t *testing.T) {
	t.Parallel()
	for length, want := range map[int]surefoot.Video{
		4: {Episodes: 2, Seconds: 40}, 100: {Episodes: 1, Seconds: 300, Cut: true},
	} {
		world := register(fmt.Sprint("slides", length), func() env.Env { return &slideshow{logbook{length: length}} })
		want.File = filepath.Join(t.TempDir(), "long.gif")
		run := trained(t, world, surefoot.Settings{"steps": 100}).Run
		r, err := surefoot.Evaluate(t.Context(), run, surefoot.EvalOptions{Video: want.File})
		if err != nil || *r.Video != want || r.Episodes != 100 {
			t.Errorf("got %+v, %v; want %+v", r.Video, err, want)
		}
	}
}
