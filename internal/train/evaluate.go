package train

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/rollout"
	"github.com/surefoot-rl/surefoot/internal/rollout/policymap"
	"github.com/surefoot-rl/surefoot/internal/store/recording"
)

// evaluationLimit cuts the episodes of an evaluation that has no max_episode_steps, so that it always ends.
// Longer episodes that are known to end raise it. If none is known, one is followed as far as farthestEnd.
const evaluationLimit, farthestEnd = 10_000, 100_000

// evalPurpose names the seeds of every evaluation's episodes.
const evalPurpose = "eval"

// Evaluation is what to play.
type Evaluation struct {
	Policies []*model.Policy
	Episodes int64
	// Noise replaces each policy's own, unless it is 0. Greedy takes the best actions whatever either says.
	Noise  float64
	Greedy bool
	// Longest is the steps in the longest episode that training saw end. None so long is cut.
	Longest int64
	// File, if set, gets the opponent's lives.
	File *recording.Writer
}

func (e Evaluation) noiseOf(p *model.Policy) float32 {
	if e.Greedy {
		return 0
	}
	return cmp.Or(float32(e.Noise), p.Design.Noise)
}

// Evaluate plays whole episodes, chosen by seed, and sums up every life in them.
func Evaluate(ctx context.Context, c *config.Config, m Runtime, e Evaluation) (results.Result, error) {
	actors := troupeOf(e)
	for _, p := range e.Policies {
		noteInterval(m.Log, p.Design.Name, p.Design.Interval, m.Hosts.Spec().Interval)
	}
	var s *scribe
	if e.File != nil {
		s = &scribe{file: e.File}
		m.Opponent = s.enlistOpponent(m.Opponent)
	}
	r, err := play(ctx, c, m, actors, e, s)
	if err != nil || !actors.overran || m.Hosts.Live { // a game takes its time
		return r, err
	}
	e.Longest = firstLength(ctx, c, m, e)
	if ctx.Err() != nil {
		return results.Failure(ctx.Err())
	}
	if e.Longest == 0 {
		return r, nil
	}
	return play(ctx, c, m, troupeOf(e), e, nil)
}

// firstLength follows the first episode far past the usual limit, since one that training never saw end may
// only be long. It gives 0 if that does not end either, or fails.
func firstLength(ctx context.Context, c *config.Config, m Runtime, e Evaluation) int64 {
	m.Log = &finding.Log{} // it is no part of the score
	actors := troupeOf(e)
	options := m.episodes(c, evalPurpose, policymap.New(c, actors.roleFor, m.Opponent), 1)
	options.MaxEpisodeSteps = farthestEnd
	collector := rollout.New(options)
	defer collector.Close()
	if _, err := performOn(ctx, m, actors, collector, actors.playAll); err != nil {
		return 0
	}
	return collector.Longest()
}

// play plays a troupe's episodes. The scribe may be nil.
func play(ctx context.Context, c *config.Config, m Runtime, actors *troupe, e Evaluation, s *scribe) (results.Result, error) {
	director := policymap.New(c, actors.roleFor, m.Opponent)
	if err := director.Prepare(m.Hosts.Spec()); err != nil {
		return results.Failure(err)
	}
	purpose := evalPurpose
	if s != nil { // what is added to a recording must not repeat it
		purpose, s.open = fmt.Sprint("record ", s.file.Earlier), map[uint64]*openLife{}
	}
	r, err := perform(ctx, m, actors, m.episodes(c, purpose, director, e.Episodes), func(collector *rollout.Collector) error {
		collector.Expect(e.Longest)
		if s != nil {
			return s.follow(collector, actors)
		}
		return actors.playAll(collector)
	})
	if s != nil {
		err = cmp.Or(s.finish(), err)
		r.Status = results.StatusOf(err)
	}
	if err == nil && r.MeanReturn == nil { // faults may have left nothing to score
		err = firstFault(r.Findings)
		r.Status = results.StatusOf(err)
	}
	return r, err
}

// episodes gives the options for playing so many whole episodes. Tell their collector what to Expect.
func (m Runtime) episodes(c *config.Config, purpose string, director *policymap.Mapper, episodes int64) rollout.Options {
	options := m.rollout(c, purpose, director)
	options.Episodes, options.MaxEpisodeSteps = episodes, cmp.Or(c.MaxEpisodeSteps, evaluationLimit)
	options.Scored, options.LimitGrows = true, c.MaxEpisodeSteps == 0
	if options.Endless {
		options.Lives = episodes
	}
	return options
}

// perform is performOn with a collector that is used once.
func perform(ctx context.Context, m Runtime, actors *troupe, options rollout.Options, play func(*rollout.Collector) error) (results.Result, error) {
	options.Scored = true
	collector := rollout.New(options)
	defer collector.Close()
	return performOn(ctx, m, actors, collector, play)
}

// performOn plays on another goroutine, so that a stuck world cannot keep ctx from ending it,
// and sums up the lives that the troupe gathered.
func performOn(ctx context.Context, m Runtime, actors *troupe, collector *rollout.Collector, play func(*rollout.Collector) error) (results.Result, error) {
	defer m.Watchdog.Start(ctx)()
	began, done := time.Now(), make(chan error, 1)
	go func() { done <- play(collector) }()
	var err error
	select {
	case err = <-done:
	case hang := <-m.Watchdog.Stuck():
		err = hang.Finding
	case <-ctx.Done():
		collector.Halt()
		err = ctx.Err()
	}
	m.Log.Note(err)
	r := results.Result{Status: results.StatusOf(err), Seconds: time.Since(began).Seconds(), Groups: map[string]results.Group{}, Findings: m.Log.List()}
	r.Steps = collector.Steps()
	if err == nil {
		decided := int64(0)
		for _, member := range actors.members {
			g := summarize(member.lives)
			g.Games = countGames(member.matches, collector.Opposed, collector.Endless)
			r.Groups[member.role.Name] = g
			decided += collector.Decisions(member.role)
		}
		r.Steps, r.Counts, r.World = max(r.Steps, decided), collector.Counts, collector.Measures.TakeMeans()
		r.Episodes = collector.Played()
	}
	r.Complete()
	return r, err
}

func summarize(lives []rollout.Life) results.Group {
	g := results.Group{Episodes: int64(len(lives))}
	if len(lives) == 0 {
		return g
	}
	var returns []float64
	var sum, squares, steps float64
	for _, life := range lives {
		returns, steps = append(returns, life.Return), steps+float64(life.Length)
		if life.Cut {
			g.Cut++
		}
		g.ManyLives = g.ManyLives || life.Later
	}
	slices.Sort(returns) // so that the sums do not depend on which world played which episode
	for _, r := range returns {
		sum += r
	}
	n := float64(len(lives))
	for _, r := range returns {
		squares += (r - sum/n) * (r - sum/n)
	}
	g.MeanReturn, g.MeanLength, g.StdReturn = new(sum/n), new(steps/n), new(math.Sqrt(squares/n))
	g.MinReturn, g.MaxReturn = &returns[0], &returns[len(returns)-1]
	return g
}
