package api_test

import (
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/testutil"
	"github.com/surefoot-rl/surefoot/internal/train"
)

var (
	diagnostic = surefoot.Settings{
		"steps": 24_000, "threads": 1, "worlds": 8, "net.hidden": []int{16},
		"learning_rate": 0.005, "ppo.epochs": 3, "ppo.batch": 512, "ppo.minibatch": 128, "eval.keep": "last",
	}
	smallDQN = surefoot.Settings{"algo": "dqn", "dqn.batch": 16, "dqn.learn_every": 16}
	// shortSighted looks ten steps ahead.
	shortSighted = surefoot.Settings{"gamma": 0.9}

	blindCards = cards(10).seeing(2, noise(2))
	lateCard   = toyRules{size: 1, options: 3, see: func(t *toy) []float64 { return []float64{t.y} },
		start: func(t *toy) { drawCard(t); t.y = t.x },
		step: func(t *toy, key float64) (float64, env.Ending) {
			t.y = t.x
			return cards(10).step(t, key)
		}}
	clock = counted(func(t *toy, reward float64) (float64, env.Ending) {
		t.y++
		return reward, env.Ending(oneIf(t.y >= 10)) * env.Terminated
	})
	// Nothing shows how much is left in the purse.
	purse = counted(func(t *toy, reward float64) (float64, env.Ending) {
		t.y += reward
		return reward * oneIf(t.y < 20), t.endsAt(10, env.Terminated)
	})
	lumpSum = savings{from: 40, to: 40, length: 40, deposit: 5}
)

type ailment struct {
	world    string
	settings surefoot.Settings
	// codes are all the findings. The words are in the first.
	codes, words string
}

func (a ailment) verify(t *testing.T, r surefoot.Result) {
	t.Helper()
	if !slices.Equal(codes(r), strings.Fields(a.codes)) || r.TooShort {
		t.Errorf("%s %v: want %q, and got %v; too short: %v", a.world, a.settings, a.codes, r.Findings, r.TooShort)
	} else if a.words != "" && !strings.Contains(r.Findings[0].Message, a.words) {
		t.Errorf("%s %v: %q is missing from %s", a.world, a.settings, a.words, r.Findings[0].Message)
	}
}

func trainAll(t *testing.T, all []ailment) {
	t.Helper()
	testutil.Heavy(t)
	for _, a := range all {
		a.verify(t, trained(t, a.world, with(diagnostic, a.settings)))
	}
}

func TestARunThatLearnedNothingSaysSo(t *testing.T) {
	blind := blindCards.register("blind")
	lost := toyRules{size: 1, options: 2, see: noise(1), step: func(t *toy, _ float64) (float64, env.Ending) {
		return -1, t.endsAt(30, env.Truncated)
	}}
	// A bet wins one time in ten, which nothing foretells.
	bets := toyRules{size: 1, options: 2, see: noise(1), step: func(t *toy, key float64) (float64, env.Ending) {
		return key * (3*oneIf(t.IntN(10) == 0) - 1), t.endsAt(3, env.Terminated)
	}}
	// The cards are hidden once each world has taken 1,500 steps.
	fading := counted(func(t *toy, reward float64) (float64, env.Ending) {
		t.y++
		return reward, t.endsAt(10, env.Terminated)
	}).seeing(1, func(t *toy) []float64 { return []float64{t.x * oneIf(t.y < 1500)} })
	// Ringing the bell ends the life, with a fine unless the walker has gone further than chance takes it.
	bell := toyRules{size: 1, options: 3, start: drawMark, see: seeX,
		step: func(t *toy, key float64) (float64, env.Ending) {
			if t.x += key; key == 2 {
				return 2*oneIf(t.x > 25) - 1, env.Terminated
			}
			return 0, t.endsAt(30, env.Truncated)
		}}
	noExploring := surefoot.Settings{"explore": "off"}
	trainAll(t, []ailment{
		{blind, nil, "return.flat", "has not risen in 24,000 steps"},
		{blind, smallDQN, "return.flat", "over its first"},
		{blind, surefoot.Settings{"overlap": true}, "return.flat", ""},
		{cards(1e9).seeing(2, noise(2)).register("endless"), surefoot.Settings{"endless": true, "steps": 50_000},
			"return.flat", "Few lives have ended"},
		{cardTable{agents: 12, blind: true}.register("blind team"), nil, "return.flat", ""},
		{lost.register("lost"), nil, "return.flat", "Every life has earned the same"},
		{marks(false, 0).seeing(1, noise(1)).register("blind aim"), nil, "return.flat", "only learned to do nothing"},
		{farGoal(0).register("far"), noExploring, "return.flat", "--set explore=auto"},
		{farGoal(3).register("far keys"), noExploring, "return.flat", "The rise is only a saving"},
		{bell.register("bell"), noExploring, "return.flat", "only learned to do nothing"},
		{bets.register("bets"), surefoot.Settings{"ppo.entropy": 0, "learning_rate": 0.03}, "return.flat",
			"only avoids losses"},
		{fading.register("fading"), nil, "return.flat", "rose for a while"},
	})
}

func TestAStaleObservationIsNamed(t *testing.T) {
	stale := cards(10).staleIn(1).register("stale")
	huge := cards(10).seeing(1, func(t *toy) []float64 { return []float64{1.7e9 + t.x} })
	trainAll(t, []ailment{
		{stale, nil, "obs.stale", "100% of the reward on a life's first step"},
		{stale, smallDQN, "obs.stale", "never changed within a life"},
		{marks(false, 0).staleIn(1).register("stale aim"), nil, "obs.stale", ""},
		{cards(10).withNoise(5).staleIn(1).register("partly"), nil, "obs.stale", "never changed by step: view[0]"},
		{cards(4).seeing(70, seeX).staleIn(1).register("wide"), surefoot.Settings{"steps": 40_000},
			"obs.stale", "learned only a life's first step"},
		{lateCard.register("late card"), nil, "obs.stale", "a step behind"},
		{tightrope(1, 0).staleIn(1).register("stale rope"), nil, "obs.stale", "lives end after"},
		{blindCards.staleIn(2).register("doubtful"), nil, "obs.stale return.flat", "That may be why"},
		{huge.register("huge"), nil, "obs.precision", "steps of 128"},
	})
}

func TestAResetThatLeavesStateIsNamed(t *testing.T) {
	score := counted(func(t *toy, reward float64) (float64, env.Ending) {
		if t.y += reward; t.y >= 30 {
			return reward, env.Terminated
		}
		return reward, t.endsAt(10, env.Truncated)
	})
	missed := counted(func(t *toy, reward float64) (float64, env.Ending) {
		if t.y++; t.y == 10 {
			return reward, env.Terminated
		}
		return reward, t.endsAt(100, env.Truncated)
	})
	trainAll(t, []ailment{
		{clock.register("clock"), nil, "reset.incomplete", "last about 10 steps"},
		{"clock", with(smallDQN, surefoot.Settings{"worlds": 1}), "reset.incomplete", "on its first step"},
		{score.register("score"), nil, "reset.incomplete", "on its first step"},
		{missed.register("missed"), nil, "reset.incomplete", "after exactly 10 steps"},
		{walk(true).register("wanderer"), nil, "reset.incomplete", "leaves observation view[0] as"},
		{"wanderer", surefoot.Settings{"reseed": false}, "", ""},
		{purse.register("purse"), nil, "reset.incomplete", "The reward was 1, and then 0."},
	})
}

func TestAShortDiscountIsNamedAndItsCureWorks(t *testing.T) {
	testutil.Heavy(t)
	for name, c := range map[string]struct {
		savings
		settings surefoot.Settings
		words    string
		best     float64
	}{
		"lump sum": {lumpSum, shortSighted, "A reward of about 5 comes after 40 steps", 5},
		"quitting": {savings{from: 40, to: 40, length: 40, deposit: 5, quits: true}, shortSighted, "10 steps ahead", 5},
		"wages":    {savings{from: 30, to: 30, length: 60, deposit: 5, wage: 0.1}, shortSighted, "after 30 steps", 9},
		"pension":  {savings{from: 31, to: 50, length: 50, deposit: 0.25}, shortSighted, "give up later rewards", 5},
		"debt":     {savings{from: 40, to: 40, length: 40, deposit: -5}, shortSighted, "A penalty of about 5", 0},
		"midlife": {
			savings{from: 300, to: 300, length: 320, deposit: 5}, surefoot.Settings{"steps": 80_000}, "gamma=auto", 5,
		},
	} {
		sick := ailment{c.rules().register(name), c.settings, "gamma.short", c.words}
		r := trained(t, name, with(diagnostic, sick.settings))
		sick.verify(t, r)
		advised := regexp.MustCompile(`--set gamma=([\d.]*\d)`).FindStringSubmatch(messages(r, "gamma.short").Error())
		if advised == nil {
			continue
		}
		gamma, _ := strconv.ParseFloat(advised[1], 64)
		cure := with(sick.settings, surefoot.Settings{"gamma": gamma, "steps": 2 * r.Steps})
		cured := trained(t, name, with(diagnostic, cure))
		if score := meanReturn(t, cured.Run); len(cured.Findings) > 0 || score < c.best-0.01 {
			t.Errorf("%s scores %v with gamma=%v, and has %v", name, score, gamma, cured.Findings)
		}
	}
}

func TestHealthyWorldsRaiseNoAlarm(t *testing.T) {
	arms := toyRules{size: 1, options: 2, see: func(*toy) []float64 { return []float64{0} },
		step: func(t *toy, key float64) (float64, env.Ending) {
			return oneIf(t.Float64() < 0.4+0.2*key), t.endsAt(5, env.Terminated)
		}}
	// Its lives get shorter, down to one step, and its return is always 1.
	guess := toyRules{size: 1, options: 3, start: drawCard, see: seeX,
		step: func(t *toy, key float64) (float64, env.Ending) {
			return oneIf(key == t.x), env.Ending(oneIf(key == t.x)) * env.Terminated
		}}
	// A card is held, and only the last answer counts.
	waits := toyRules{size: 1, options: 3, start: drawCard, see: seeX,
		step: func(t *toy, key float64) (float64, env.Ending) {
			if t.age > 4 && t.IntN(4) == 0 {
				return oneIf(key == t.x), env.Terminated
			}
			return 0, env.Running
		}}
	wage := toyRules{size: 1, options: 2, see: noise(1), step: func(t *toy, _ float64) (float64, env.Ending) {
		return 1, t.endsAt(10, env.Terminated)
	}}
	// Effort costs far more than missing does.
	thrift := marks(true, 0)
	thrift.step = func(t *toy, push float64) (float64, env.Ending) {
		return -math.Abs(3*push-t.x) - 3*push*push, t.endsAt(25, env.Truncated)
	}
	// A rock falls on the card's place, so the best return is 0.
	dodge := cards(30)
	dodge.step = func(t *toy, key float64) (float64, env.Ending) {
		hit, _ := cards(30).step(t, key)
		return -hit * oneIf(t.IntN(4) == 0), t.endsAt(30, env.Truncated)
	}
	// After 1,500 steps each world asks for another card, and charges for each step.
	school := counted(nil)
	school.step = func(t *toy, key float64) (float64, env.Ending) {
		t.y++
		harder := oneIf(t.y > 1500)
		reward, end := cards(10).step(t, math.Mod(key+harder, 3))
		return reward - harder, end
	}
	// No reward comes until the run is two thirds done.
	slow := counted(func(t *toy, reward float64) (float64, env.Ending) {
		t.y++
		return reward*oneIf(t.y > 3000) - 1, t.endsAt(10, env.Truncated)
	})
	trainAll(t, []ailment{
		{world: marks(true, 0).register("dial")},
		{world: marks(true, 0.5).register("noisy dial")},
		{world: marks(true, 0).withNoise(4).register("busy dial")},
		{world: walk(false).register("walker")},
		{world: arms.register("arms")},
		{world: "arms", settings: smallDQN},
		{world: guess.register("guess")},
		{world: waits.register("waits")},
		{world: wage.register("wage")},
		{world: tightrope(0, 1).register("fine only")},
		{world: tightrope(1, 0).register("rope"), settings: shortSighted},
		{world: thrift.register("thrift")},
		{world: dodge.register("dodge")},
		{
			world:    school.register("school"),
			settings: surefoot.Settings{"schedule": "constant", "steps": 40_000, "ppo.entropy": 0.1},
		},
		{world: slow.register("slow"), settings: surefoot.Settings{"steps": 36_000}},
		{world: cards(1e9).register("lifelong"), settings: surefoot.Settings{"endless": true}},
		{world: register("relay", func() env.Env { return &relay{} })},
		{world: cardTable{agents: 2}.register("team")},
		{world: cardTable{agents: 2, rivals: true}.register("rivals")},
		{world: lumpSum.rules().register("patient"), settings: surefoot.Settings{"steps": 48_000}},
		{world: "bao", settings: surefoot.Settings{"opponent": "self"}},
	})
}

func TestCheckNamesWhatRandomPlayShows(t *testing.T) {
	testutil.Heavy(t)
	// Every copy has the same luck, but none takes the episode's seed.
	ownLuck := cards(10)
	ownLuck.start = func(t *toy) {
		t.y++
		t.x = math.Mod(t.y*t.y+t.y/2, 3)
	}
	for _, a := range []ailment{
		{cards(10).staleIn(1).register("stale"), nil, "obs.stale", "on step 2"},
		{tightrope(1, 0).staleIn(1).register("stale rope"), nil, "obs.stale", "lives end after"},
		{clock.register("clock"), nil, "reset.incomplete", "a life went on, and then it terminated"},
		{walk(true).register("wanderer"), nil, "reset.incomplete", "Observation view[0] was 0, and then"},
		{purse.register("purse"), nil, "reset.incomplete", "The reward was 1, and then 0."},
		{ownLuck.register("own luck"), nil, "env.unseeded", ""},
		{lumpSum.rules().register("saver"), shortSighted, "gamma.short", "In random play"},
		{"saver", nil, "", ""},
		{marks(true, 0.5).register("noisy dial"), nil, "", ""},
		{walk(false).register("walker"), nil, "", ""},
	} {
		r, err := surefoot.Check(t.Context(), configure(t, a.world, with(surefoot.Settings{"threads": 1}, a.settings)))
		if err != nil {
			t.Fatal(err)
		}
		a.verify(t, r)
	}
}

func TestADiagnosisIsTheSameAfterAResume(t *testing.T) {
	testutil.Heavy(t)
	for _, world := range []string{
		blindCards.register("blind"), cards(8).staleIn(1).register("stale"), clock.register("clock"),
	} {
		c := configure(t, world, diagnostic)
		whole := trained(t, world, diagnostic)
		paused, _ := surefoot.Train(train.PauseAt(t.Context(), 13_000), c, newRun(t))
		resumed, err := tryResuming(t, paused.Run, nil)
		if err != nil || len(whole.Findings) != 1 || !slices.Equal(codes(resumed), codes(whole)) {
			t.Errorf("%s: %v after a resume, and %v without; %v", world, resumed.Findings, whole.Findings, err)
		}
		if again, err := tryResuming(t, paused.Run, nil); err != nil || !reflect.DeepEqual(again.Findings, resumed.Findings) {
			t.Errorf("%s: %v once finished, and then %v; %v", world, resumed.Findings, again.Findings, err)
		}
	}
}

func TestAShortRunIsNotJudgedAndAMendedOneIsCleared(t *testing.T) {
	short := trained(t, blindCards.register("mended"), with(diagnostic, surefoot.Settings{"steps": 4000}))
	if !short.TooShort || len(short.Findings) > 0 {
		t.Fatalf("got %+v", short)
	}
	longer, _ := tryResuming(t, short.Run, surefoot.Settings{"steps": 24_000})
	ailment{codes: "return.flat"}.verify(t, longer)
	cards(10).withNoise(1).register("mended")
	mended, _ := tryResuming(t, short.Run, surefoot.Settings{"steps": 48_000})
	ailment{}.verify(t, mended)
}
