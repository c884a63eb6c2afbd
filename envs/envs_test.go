package envs_test

import (
	"testing"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/env/envtest"
)

func TestBuiltInWorlds(t *testing.T) {
	for _, d := range surefoot.Environments() {
		t.Run(d.Name, func(t *testing.T) {
			envtest.Check(t, func() (env.Env, error) { return d.New(d.Options) })
			world, err := d.New(d.Options)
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
