package cluster

import (
	"slices"
	"testing"
	"time"

	"github.com/surefoot-rl/surefoot/internal/train"
)

// workerSetOf has idle workers with these rates.
func workerSetOf(rates ...float64) *WorkerSet {
	f := &WorkerSet{}
	f.policies = []train.PolicySnapshot{}
	for _, rate := range rates {
		f.slots = append(f.slots, slot{peer: &peer{
			ready:      true,
			outbox:     make(chan learnerMessage, 1),
			throughput: throughput{rate: rate, eras: map[string]int{}},
		}})
	}
	return f
}

func TestABatchIsSharedBySpeedInOneRound(t *testing.T) {
	f := workerSetOf(100, 300, 600)
	f.shareBatch(1001, 1001)
	var got []int64
	for _, p := range f.ready() {
		got = append(got, (<-p.outbox).Sample.Steps)
	}
	if want := []int64{100, 300, 601}; !slices.Equal(got, want) {
		t.Errorf("the requests are for %v steps; want %v", got, want)
	}
}

// The others need a tenth of a second for the batch.
func TestASlowWorkerGetsNoRequestThatIsLongWaitedFor(t *testing.T) {
	for _, othersAreLate := range []bool{false, true} {
		f := workerSetOf(0.1, 1000, 1000)
		for _, p := range f.ready()[1:] {
			if othersAreLate {
				p.requests = []openRequest{{steps: 100}}
			}
		}
		f.shareBatch(200, 200)
		if o := (<-f.slots[0].peer.outbox).Sample; o.Steps != 1 || o.Within > time.Second/5 {
			t.Errorf("with the others late: %v, it has %v for %d steps", othersAreLate, o.Within, o.Steps)
		}
	}
}

func TestTheFirstWorkerToBeFreeTakesOnlyItsShare(t *testing.T) {
	f := workerSetOf(100, 0, 0, 0)
	for _, p := range f.ready()[1:] {
		p.requests = []openRequest{{steps: firstSteps, overdue: time.Now().Add(time.Hour)}}
	}
	f.shareBatch(1000, 1000)
	if got := (<-f.slots[0].peer.outbox).Sample.Steps; got < 250 || got > 251 {
		t.Errorf("one of four is to take %d steps of 1,000", got)
	}
}
