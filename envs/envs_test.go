package envs_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/env/envtest"
)

func TestBuiltInWorlds(t *testing.T) {
	for _, d := range surefoot.Environments() {
		t.Run(d.Name, func(t *testing.T) {
			options := maps.Clone(d.Options)
			if options["agents"] != nil {
				options["agents"] = 3 // the check plays 8,000 steps of each, several times
			}
			envtest.Check(t, func() (env.Env, error) { return d.New(options) })
			world, err := d.New(options)
			if err != nil {
				t.Fatal(err)
			}
			if saver, ok := world.(env.Saver); !ok {
				t.Error("it cannot save")
			} else if saver.Load([]byte("junk")) == nil {
				t.Error("it loads junk")
			}
			for algo := range d.Tuned {
				if _, err := surefoot.NewConfig(d.Name, surefoot.Settings{"algo": algo}); err != nil {
					t.Errorf("its tuned settings for %s: %v", algo, err)
				}
			}
		})
	}
}

func TestBuiltInParameters(t *testing.T) {
	for name, parameters := range map[string]map[string]any{
		"cartpole":    {"gravity": 3.7, "force": 4, "pole_length": 2, "pole_mass": 0.5},
		"mountaincar": {"force": 0.004},
		"tanks":       {"respawn_steps": 1, "gun_range": 2400},
	} {
		all := surefoot.Environments()
		d := all[slices.IndexFunc(all, func(d env.Definition) bool { return d.Name == name })]
		envtest.CheckParameters(t, func() (env.Env, error) { return d.New(d.Options) }, parameters)
	}
}
