package godot

import (
	"fmt"
	"testing"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/host"
	"github.com/surefoot-rl/surefoot/internal/host/launcher"
)

func TestDigitsThatAFloat32LosesAreNamed(t *testing.T) {
	g, err := readGroup("pilot", []byte(`{"obs":{"size":[2],"space":"box"}}`),
		[]byte(`{"aim":{"size":3,"action_type":"discrete"}}`), noImages)
	if err != nil {
		t.Fatal(err)
	}
	var log finding.Log
	translator := newTranslator(config.Godot{}, launcher.Options{Log: &log})
	w := &host.World{Driver: env.NewDriver(env.Spec{Groups: []env.Group{g}})}
	for step := range host.PrecisionBurst {
		f := w.Driver.Begin(true)
		given := fmt.Appendf(nil, `{"obs":[0.%d,170000000%d.5]}`, step, step%3)
		if fault := translator.ask(f, w, f.Join("0", g.Name), g, given); fault != nil {
			t.Fatal(fault)
		}
	}
	if found := log.List(); len(found) != 1 || found[0].Code != "obs.precision" || found[0].Field != "obs[1]" {
		t.Errorf("got %v", found)
	}
}
