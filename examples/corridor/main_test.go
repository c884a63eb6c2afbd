package main

import (
	"testing"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/env/envtest"
)

func TestCorridorKeepsTheContract(t *testing.T) {
	envtest.Check(t, func() (env.Env, error) { return definition.New(definition.Options) })
}
