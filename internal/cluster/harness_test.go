package cluster_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/cluster"
	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/session"
	"github.com/surefoot-rl/surefoot/internal/store/rundir"
	"github.com/surefoot-rl/surefoot/internal/testutil"
	"github.com/surefoot-rl/surefoot/internal/testutil/beacon"
	"github.com/surefoot-rl/surefoot/internal/testutil/market"
	"github.com/surefoot-rl/surefoot/internal/testutil/unitygame"
)

func TestMain(m *testing.M) {
	unitygame.RunIfStarted(func() unitygame.Game { return &courts{} })
	cluster.ShortenWaits(session.OpenWorlds)
	surefoot.Register(env.Definition{
		Name: "lamps", Options: env.Options{"delay": 0.0, "flaw": "", "lamps": 3},
		New: func(o env.Options) (env.Env, error) {
			if o["flaw"] == "unmade" {
				return nil, fmt.Errorf("there is no lamp oil")
			}
			return env.OneAgent(&lamps{
				delay: time.Duration(o["delay"].(float64) * 1e9),
				flaw:  o["flaw"].(string),
				count: o["lamps"].(int),
			}), nil
		},
	})
	surefoot.Register(env.Definition{
		Name: "latecomer",
		New:  func(env.Options) (env.Env, error) { return &latecomer{}, nil },
	})
	surefoot.Register(beacon.Definition)
	surefoot.Register(market.Definition)
	testutil.Main(m)
}

// lamps pays 1 for the key under the lit lamp, ten times.
type lamps struct {
	delay           time.Duration
	flaw            string
	count, lit, age int
	pay             float64
	seed            uint64
	random          *rand.Rand
}

func (l *lamps) Spaces() ([]env.Field, []env.Head) {
	return []env.Field{env.Floats("lamp", l.count)}, []env.Head{env.Discrete("key", 3)}
}

func (l *lamps) SetParameters(p *env.Parameters) error {
	l.pay = p.Float("pay", 1)
	return nil
}

func (l *lamps) Reset(seed uint64) error {
	l.seed = seed
	l.random = rand.New(rand.NewPCG(seed, 0))
	l.age = 0
	l.lit = l.random.IntN(3)
	return nil
}

func (l *lamps) Step(action []float32) (reward float64, end env.Ending, err error) {
	time.Sleep(l.delay)
	if int(action[0]) == l.lit {
		reward = l.pay
	}
	if l.flaw == "hang" && l.age == 3 {
		select {}
	}
	l.age++
	l.lit = l.random.IntN(3)
	if l.age == 10 {
		end = env.Terminated
	}
	return reward, end, nil
}

func (l *lamps) Observe(obs []float32, _ []bool) {
	obs[l.lit] = 1
	if l.flaw == "stale" {
		obs[l.lit] = 0
		obs[rand.New(rand.NewPCG(l.seed, 0)).IntN(3)] = 1
	}
	if l.flaw == "nan" && l.age == 7 && l.seed%300 == 0 {
		obs[2] = float32(math.NaN())
	}
}

// latecomer has a second group that its Spec does not declare, and that comes only in its twentieth episode.
type latecomer struct{ episodes int }

var keys = env.Group{
	Name:        "early",
	Observation: []env.Field{env.Floats("nothing")},
	Action:      []env.Head{env.Discrete("key", 2)},
}

func (*latecomer) Spec() env.Spec { return env.Spec{Groups: []env.Group{keys}} }

func (l *latecomer) Reset(_ uint64, f *env.Frame) error {
	f.Ask(f.Join("first", "early"))
	l.episodes++
	if l.episodes >= 20 {
		late := keys
		late.Name = "late"
		f.Declare(late)
		f.Ask(f.Join("second", "late"))
	}
	return nil
}

func (l *latecomer) Step(f *env.Frame) error {
	f.Reward(0, float64(f.Action(0)[0]))
	if l.episodes >= 20 {
		f.Reward(1, 1-float64(f.Action(1)[0]))
	}
	f.Over(env.Terminated)
	return nil
}

func nodes(count int) *cluster.FakeRay {
	r := &cluster.FakeRay{}
	for i := range count {
		r.Nodes = append(r.Nodes, &cluster.FakeNode{Name: fmt.Sprint("node-", i)})
	}
	return r
}

// run is training that goes on beside a test.
type run struct {
	t        testing.TB
	folder   string
	stop     context.CancelFunc
	progress atomic.Pointer[surefoot.Progress]
	done     chan struct{}
	surefoot.Result
	err error
}

func begin(t testing.TB, r *cluster.FakeRay, environment string, changes surefoot.Settings) *run {
	t.Helper()
	settings := surefoot.Settings{
		"cluster":       "ray",
		"workers":       len(r.Nodes),
		"worlds":        2 * len(r.Nodes),
		"threads":       1,
		"steps":         6000,
		"net.hidden":    []int{16},
		"learning_rate": 0.02,
	}
	if changes["algo"] == nil {
		maps.Copy(settings, surefoot.Settings{"ppo.batch": 200, "ppo.minibatch": 100, "ppo.epochs": 4})
	}
	maps.Copy(settings, changes)
	c, err := surefoot.NewConfig(environment, settings)
	if err != nil {
		t.Fatal(err)
	}
	folder := filepath.Join(t.TempDir(), "run")
	return launch(t, r, folder, func(ctx context.Context, o surefoot.Options) (surefoot.Result, error) {
		return surefoot.Train(ctx, c, o)
	})
}

type commandFunc = func(context.Context, surefoot.Options) (surefoot.Result, error)

func launch(t testing.TB, r *cluster.FakeRay, folder string, command commandFunc) *run {
	ctx, stop := context.WithTimeout(r.Context(t), 2*time.Minute)
	n := &run{t: t, folder: folder, stop: stop, done: make(chan struct{})}
	n.progress.Store(&surefoot.Progress{})
	go func() {
		defer close(n.done)
		progress := func(p surefoot.Progress) { n.progress.Store(&p) }
		n.Result, n.err = command(ctx, surefoot.Options{Out: folder, Progress: progress})
	}()
	t.Cleanup(func() { <-n.done })
	return n
}

func (n *run) until(what string, happened func(*surefoot.Progress) bool) {
	n.t.Helper()
	for !happened(n.progress.Load()) {
		select {
		case <-n.done:
			n.t.Fatalf("expected %s, but the run ended with %v and %+v", what, n.err, n.Findings)
		case <-time.After(5 * time.Millisecond):
		}
	}
}

func (n *run) has(runtime string) {
	n.t.Helper()
	n.until(runtime, func(p *surefoot.Progress) bool { return strings.Contains(p.Machinery, runtime) })
}

func (n *run) goesOn() {
	n.t.Helper()
	for range 2 { // progress is shown late
		before := n.progress.Load().Steps
		n.until("more steps", func(p *surefoot.Progress) bool { return p.Steps > before+400 })
	}
}

func (n *run) finds(code string) {
	n.t.Helper()
	n.until(code, func(p *surefoot.Progress) bool {
		return slices.ContainsFunc(p.Findings, func(f surefoot.Finding) bool { return f.Code == code })
	})
}

// ended requires a status, and findings with just these codes. A cluster's runs do not repeat, so what is found
// about the course of a short run's return is left out: a test that cares scores the policy.
func (n *run) ended(status results.Status, codes ...string) *run {
	n.t.Helper()
	if status == results.Interrupted {
		n.stop()
	}
	<-n.done
	var got []string
	for _, f := range n.Findings {
		if !strings.HasPrefix(f.Code, "return.") {
			got = append(got, f.Code)
		}
	}
	slices.Sort(got)
	if n.Status != status || !slices.Equal(slices.Compact(got), codes) {
		n.t.Fatalf("got %s, error %v and findings %+v; want %s and %v", n.Status, n.err, n.Findings, status, codes)
	}
	return n
}

func (n *run) scoresAtLeast(minimum float64) {
	n.t.Helper()
	r, err := surefoot.Evaluate(n.t.Context(), n.folder, surefoot.EvalOptions{Episodes: 20})
	if err != nil || *r.MeanReturn < minimum {
		n.t.Errorf("the evaluation gave %v and %+v; want at least %v", err, r.Groups, minimum)
	}
}

// metric lists a figure of the cluster's, from each line of the metrics.
func (n *run) metric(name string) (all []float64) {
	n.t.Helper()
	text, _ := os.ReadFile(filepath.Join(n.folder, rundir.MetricsFile))
	for line := range bytes.Lines(text) {
		var l rundir.Line
		if err := json.Unmarshal(line, &l); err != nil {
			n.t.Fatal(err)
		}
		all = append(all, l.Cluster[name])
	}
	return all
}

func mentions(t testing.TB, text any, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(fmt.Sprint(text), phrase) {
			t.Errorf("%q is missing from:\n%s", phrase, text)
		}
	}
}
