package surefoot_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/env"
)

// Train a built-in world, and score the policy.
func Example() {
	folder, err := os.MkdirTemp("", "run")
	if err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(folder) }()

	config, err := surefoot.NewConfig("cartpole", nil)
	if err != nil {
		panic(err)
	}
	trained, err := surefoot.Train(context.Background(), config, surefoot.Options{Out: folder})
	if err != nil {
		panic(err)
	}
	score, err := surefoot.Evaluate(context.Background(), trained.Run, surefoot.EvalOptions{Episodes: 10})
	if err != nil {
		panic(err)
	}
	fmt.Println(trained.Status, *score.MeanReturn > 450)
	// Output: finished true
}

// Every bad setting is reported at once, with the nearest valid name.
func ExampleNewConfig() {
	_, err := surefoot.NewConfig("cartpole", surefoot.Settings{"gamma": 2, "ppo.epoch": 4})
	if refusal, ok := errors.AsType[*surefoot.Refusal](err); ok {
		fmt.Println(refusal)
	}
	// Output:
	// 2 bad settings
	//   gamma = 2: it must be from 0 to 1, or auto
	//   ppo.epoch = 4: there is no such setting; the nearest is ppo.epochs
	//   To list the settings: surefoot help settings
}

// lamps lights one of two lamps, and pays for pressing the key beneath it.
type lamps struct{ lit int }

func (*lamps) Spaces() ([]env.Field, []env.Head) {
	return []env.Field{env.Categories("lit", 2)}, []env.Head{env.Discrete("key", 2)}
}

func (l *lamps) Reset(seed uint64) error {
	l.lit = rand.New(rand.NewPCG(seed, 0)).IntN(2)
	return nil
}

func (l *lamps) Observe(obs []float32, _ []bool) { obs[0] = float32(l.lit) }

func (l *lamps) Step(action []float32) (reward float64, end env.Ending, err error) {
	if int(action[0]) == l.lit {
		reward = 1
	}
	return reward, env.Terminated, nil
}

// Give a world of your own a name, and look for faults in it.
func ExampleRegister() {
	surefoot.Register(env.Definition{
		Name: "lamps",
		New:  func(env.Options) (env.Env, error) { return env.OneAgent(&lamps{}), nil },
	})
	config, err := surefoot.NewConfig("lamps", nil)
	if err != nil {
		panic(err)
	}
	checked, err := surefoot.Check(context.Background(), config)
	fmt.Println(len(checked.Findings), err)
	// Output: 0 <nil>
}
