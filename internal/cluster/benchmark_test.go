package cluster_test

import (
	"fmt"
	"testing"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/internal/core/results"
)

// BenchmarkWorkers finds what each worker adds to an update of ppo-small's networks. The workers
// are in this process, so the time includes their side too.
func BenchmarkWorkers(b *testing.B) {
	const batch, updates = 32_000, 30
	for _, workers := range []int{10, 100, 1000} {
		b.Run(fmt.Sprint(workers), func(b *testing.B) {
			for b.Loop() {
				n := begin(b, nodes(workers), "cartpole", surefoot.Settings{
					"worlds":        1000,
					"threads":       2,
					"steps":         batch * updates,
					"net.hidden":    []int{64, 64},
					"learning_rate": 3e-4,
					"ppo.batch":     batch,
					"ppo.minibatch": 2048,
				})
				<-n.done
				if n.Status != results.Finished {
					b.Fatal(n.err, n.Findings)
				}
				b.ReportMetric(1000*n.Seconds/updates, "ms/update")
				b.ReportMetric(n.metric("workers")[updates/2], "workers")
				b.ReportMetric(n.metric("bytes_in")[updates/2], "bytes-in/update")
				b.ReportMetric(n.metric("bytes_out")[updates/2], "bytes-out/update")
				b.ReportMetric(n.metric("dropped_steps")[updates/2], "dropped/update")
			}
		})
	}
}
