package api_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/testutil"
)

// trek pays for the fuel that it burns against a wind, and has a prize far upwind.
type trek struct {
	at   struct{ Place, Age float64 }
	trip func()
}

func (*trek) Spaces() ([]env.Field, []env.Head) {
	return []env.Field{env.Floats("place")}, []env.Head{env.Continuous("thrust", -1, 1)}
}

func (w *trek) Reset(uint64) error {
	w.at.Place, w.at.Age = 0, 0
	return nil
}

func (w *trek) Step(action []float32) (float64, env.Ending, error) {
	w.trip()
	thrust := float64(action[0])
	w.at.Place = max(0, w.at.Place+thrust-0.2)
	w.at.Age++
	switch fuel := 0.01 * thrust * thrust; {
	case w.at.Place > 20:
		return 10 - fuel, env.Terminated, nil
	case w.at.Age == 100:
		return -fuel, env.Truncated, nil
	default:
		return -fuel, env.Running, nil
	}
}

func (w *trek) Observe(obs []float32, _ []bool) { obs[0] = float32(w.at.Place) }
func (w *trek) Save() ([]byte, error)           { return binary.Append(nil, binary.LittleEndian, &w.at) }

func (w *trek) Load(saved []byte) error {
	return binary.Read(bytes.NewReader(saved), binary.LittleEndian, &w.at)
}

func registerTrek(name string, trip func()) string {
	return register(name, func() env.Env { return env.OneAgent(&trek{trip: trip}) })
}

var trekWorld = registerTrek("trek", func() {})

func TestExploringFindsAPrizeBehindACost(t *testing.T) {
	t.Parallel()
	settings := surefoot.Settings{"steps": 40_000, "threads": 1}
	explored := trained(t, trekWorld, settings)
	plain := trained(t, trekWorld, with(settings, surefoot.Settings{"explore": "off"}))
	if got, without := meanReturn(t, explored.Run), meanReturn(t, plain.Run); got < 9 || without > 0 || !found(explored) {
		t.Errorf("it scores %v with the findings %v, and %v without exploring", got, codes(explored), without)
	}
	if *explored.MeanReturn > 10 {
		t.Errorf("the bonus shows in a return of %v", *explored.MeanReturn)
	}
}

func TestARunThatIsExploringResumesBitForBit(t *testing.T) {
	t.Parallel()
	for _, overlap := range []bool{false, true} {
		settings := surefoot.Settings{"steps": 12_000, "ppo.batch": 1000, "ppo.epochs": 4, "overlap": overlap}
		whole := trained(t, trekWorld, settings)
		broken, resumes := interrupted(t, 4500, settings, func(trip func()) string {
			return registerTrek(fmt.Sprint("trek-", overlap), trip)
		})
		_, explored := whole.Groups["default"].Metrics["exploration"]
		if !explored || resumes < 2 || !samePolicyFile(t, whole.Run, broken.Run) {
			t.Errorf("with overlap=%v it differs after %d resumes; it explored: %v", overlap, resumes, explored)
		}
	}
}

func TestDenseRewardsTrainAsIfExploringWereOff(t *testing.T) {
	t.Parallel()
	for _, world := range []string{"cartpole", "pendulum"} {
		auto := trained(t, world, surefoot.Settings{"steps": 6000})
		off := trained(t, world, surefoot.Settings{"steps": 6000, "explore": "off"})
		if *auto.MeanReturn != *off.MeanReturn || meanReturn(t, auto.Run) != meanReturn(t, off.Run) {
			t.Errorf("%s trains otherwise", world)
		}
	}
}

// dig pays 1 for digging on the one right spot of a line, and -1 anywhere else. Never to dig gets 0.
type dig struct{ gap, age int }

func (*dig) Spaces() ([]env.Field, []env.Head) {
	return []env.Field{env.Floats("gap")}, []env.Head{env.Discrete("left, dig or right", 3)}
}

func (w *dig) Reset(seed uint64) error {
	*w = dig{gap: rand.New(rand.NewPCG(seed, 0)).IntN(61) - 30}
	return nil
}

func (w *dig) Step(action []float32) (float64, env.Ending, error) {
	w.gap += int(action[0]) - 1
	w.age++
	switch {
	case action[0] == 1:
		return 1 - 2*min(math.Abs(float64(w.gap)), 1), env.Terminated, nil
	case w.age == 60:
		return 0, env.Truncated, nil
	}
	return 0, env.Running, nil
}

func (w *dig) Observe(obs []float32, _ []bool) { obs[0] = float32(w.gap) }

func TestAnActionThatNearlyAlwaysFailsIsStillLearned(t *testing.T) {
	testutil.Heavy(t)
	t.Parallel()
	world := register("dig", func() env.Env { return env.OneAgent(&dig{}) })
	if got := meanReturn(t, trained(t, world, surefoot.Settings{"steps": 200_000, "threads": 1}).Run); got < 0.9 {
		t.Errorf("it scores %v", got)
	}
}

// An aircraft that flies at random meets a goal once in 50,000 steps, so most batches hold no reward at all.
func TestAPolicyDoesNotDriftBetweenRareRewards(t *testing.T) {
	testutil.Heavy(t)
	t.Parallel()
	r := trained(t, "flight", surefoot.Settings{"steps": 1_000_000, "threads": 1})
	if got := meanReturn(t, r.Run); got < 9 || !found(r) {
		t.Errorf("it scores %v, with the findings %v", got, codes(r))
	}
}
