package api_test

import (
	"bytes"
	"path/filepath"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/env/envtest"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/testutil/market"
)

func init() { surefoot.Register(market.Definition) }

var (
	trading = with(small, surefoot.Settings{
		"gamma": 0, "steps": 9000, "env.swing": 40, "eval.keep": "last", "ppo.epochs": 4,
	})
	ownCritic = surefoot.Settings{"critic.state": false, "critic.team": "off"}
	showings  = []string{"state", "field", "mates"}
)

func calmReturn(t *testing.T, run string) float64 {
	t.Helper()
	return *evaluate(t, run, surefoot.Settings{"env.swing": 0}).MeanReturn
}

func TestACentralCriticTakesOutNoiseThatOnlyItCanSee(t *testing.T) {
	for _, shown := range showings {
		t.Run(shown, func(t *testing.T) {
			t.Parallel()
			envtest.Check(t, func() (env.Env, error) {
				return market.Definition.New(env.Options{"shown": shown, "swing": 1.0})
			})
			settings := with(trading, surefoot.Settings{"env.shown": shown})
			central := trained(t, "market", settings)
			if got := calmReturn(t, central.Run); got < 0.97*market.Best || !found(central) {
				t.Errorf("it earns %v, with the findings %v", got, codes(central))
			}
			shipped := read(t, central.Run, model.FileName)
			if policies(t, central.Run)[0].Critic != nil || bytes.Contains(shipped, []byte(`move\"`)) {
				t.Error("the policy's file has the critic or its inputs")
			}
			if shown == "field" { // no setting hides it
				return
			}
			if got := calmReturn(t, trained(t, "market", with(settings, ownCritic)).Run); got > 0.8*market.Best {
				t.Errorf("an agent's own critic earns %v, so the noise tests nothing", got)
			}
		})
	}
}

func TestARunWithACentralCriticResumesBitForBit(t *testing.T) {
	for name, settings := range map[string]surefoot.Settings{
		"state":           {"env.shown": "state", "algo": "a2c"},
		"state and mates": {"env.shown": "state", "critic.team": "on", "overlap": true},
		"field":           {"env.shown": "field"},
		"mates":           {"env.shown": "mates", "net.memory": 3},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			settings = with(with(small, surefoot.Settings{"steps": 800, "ppo.batch": 70, "ppo.epochs": 1}), settings)
			unbroken := trained(t, "market", settings)
			result, resumes := interrupted(t, 83, settings, func(trip func()) string {
				return withTripwire("market", t.Name(), trip)
			})
			if resumes < 3 || !samePolicyFile(t, result.Run, unbroken.Run) {
				t.Errorf("after %d resumes, it differs from an unbroken run", resumes)
			}
		})
	}
}

func TestAPolicyOutlivesAChangeOfItsCritic(t *testing.T) {
	t.Parallel()
	calm := with(trading, surefoot.Settings{"env.swing": 0, "steps": 3000})
	first := trained(t, "market", calm)
	want := policies(t, first.Run)[0].MarshalWeights()

	// While a new critic learns alone, the policy does not move.
	from := with(calm, surefoot.Settings{"env.shown": "mates", "from": filepath.ToSlash(first.Run), "steps": 500})
	if next := trained(t, "market", from); !bytes.Equal(policies(t, next.Run)[0].MarshalWeights(), want) {
		t.Error("a run from it changed the policy at once")
	}
	resumed, err := tryResuming(t, first.Run, with(ownCritic, surefoot.Settings{"steps": 3500}))
	must(t, err)
	if !found(resumed, "critic.changed") || !bytes.Equal(policies(t, first.Run)[0].MarshalWeights(), want) {
		t.Errorf("the resume changed the policy at once, or has the findings %v", codes(resumed))
	}
}

func TestTrainingSaysWhatTheCriticSees(t *testing.T) {
	t.Parallel()
	for shown, want := range map[string]string{"state": "the state", "field": "the field move", "mates": "the team"} {
		options, said := newRun(t), ""
		options.Progress = func(p surefoot.Progress) { said += p.Network }
		c := configure(t, "market", with(small, surefoot.Settings{"env.shown": shown, "steps": 300}))
		_, err := surefoot.Train(t.Context(), c, options)
		if must(t, err); !strings.Contains(said, "a critic that also sees "+want) {
			t.Errorf("with %s, it says %q", shown, said)
		}
	}
}
