package main

import (
	"flag"
	"os"
	"path/filepath"
	"time"

	"github.com/surefoot-rl/surefoot/internal/testutil/chaos"
	"github.com/surefoot-rl/surefoot/internal/testutil/venv"
)

func (b *bench) setup(flags *flag.FlagSet) *chaos.Setup {
	s := &chaos.Setup{Program: b.binary, Folder: b.scratch, Log: os.Stdout}
	flags.Uint64Var(&s.Seed, "seed", 1, "the seed of the runs and of the injected faults")
	return s
}

func (b *bench) kill(args []string) error {
	flags := flag.NewFlagSet("kill", flag.ContinueOnError)
	setup := b.setup(flags)
	kills := flags.Int("kills", 200, "how many times to kill a run")
	if err := flags.Parse(args); err != nil {
		return err
	}
	return setup.Kill(*kills, 20_000)
}

func (b *bench) soak(args []string) (err error) {
	flags := flag.NewFlagSet("soak", flag.ContinueOnError)
	setup := b.setup(flags)
	length := flags.Duration("for", 30*time.Minute, "how long to train")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if b.python == "" {
		if b.python, err = venv.Ensure(".venv-test", filepath.Join("tests", "requirements.txt")); err != nil {
			return err
		}
	}
	const eras = 10
	return setup.Soak(chaos.Soak{
		Python:        b.python,
		Eras:          eras,
		EraTime:       *length / eras,
		EraSteps:      20_000,
		StepTime:      2 * time.Millisecond,
		Timeout:       3 * time.Second,
		LivesPerFault: chaos.InjectedFaults{NaN: 400, Error: 2000, Hang: 3000, Kill: 1000},
	})
}
