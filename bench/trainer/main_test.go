package main

import (
	"path/filepath"
	"testing"

	"github.com/surefoot-rl/surefoot"
)

// BenchmarkImages is for profiles. An operation is one batch of the cnn shape, with each network.
func BenchmarkImages(b *testing.B) {
	for _, encoder := range []string{"small", "nature", "impala"} {
		b.Run(encoder, func(b *testing.B) {
			c, err := surefoot.NewConfig("static", surefoot.Settings{
				"net.encoder": encoder, "worlds": 8, "ppo.batch": 1024, "ppo.epochs": 4, "steps": 1024 * b.N, "device": "cpu",
			})
			if err != nil {
				b.Fatal(err)
			}
			r, err := surefoot.Train(b.Context(), c, surefoot.Options{Out: filepath.Join(b.TempDir(), "run")})
			if err != nil {
				b.Fatal(err)
			}
			b.ReportMetric(r.StepsPerSecond, "steps/s")
		})
	}
}
