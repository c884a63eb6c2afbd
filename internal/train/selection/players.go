package selection

import (
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/seeds"
	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/rollout"
	"github.com/surefoot-rl/surefoot/internal/train/stats"
)

// player plays the episodes by which the policy to ship is chosen. It uses the worlds of training once
// they have been saved, so it starts no process, and changes nothing that is learned.
type player interface {
	// play gives errSpent if the episodes would take more steps than the limit.
	play(e *entrant, round, episodes int, limit int64) (played, error)
	// halt ends a play from another goroutine.
	halt()
	close()
}

// played is the learners' lives in some episodes, in an order that does not depend on who played.
type played struct {
	lives   []float64
	returns returns
	spent   int64
	// rates is given even if the steps ran out, but only by worlds that are live.
	rates rates
}

func (p *played) add(group string, life rollout.Life) {
	p.lives = append(p.lives, life.Return)
	p.returns.add(group, life)
}

// means splits the lives into equal parts, which stand for the episodes, and gives each one's mean return.
// Single lives would not do, since those in one episode are not independent.
func (p *played) means(episodes int) (means []float64) {
	for i := range episodes {
		var s stats.Sample
		first := i * len(p.lives) / episodes
		for _, r := range p.lives[first:max(first+1, (i+1)*len(p.lives)/episodes)] {
			s.Add(r)
		}
		means = append(means, s.Mean())
	}
	return means
}

// loadInto has each of the controllers act as the entrant does.
func (e *entrant) loadInto(controllers ...*rollout.Controller) {
	for _, c := range controllers {
		if i := slices.IndexFunc(e.policies, func(p *model.Policy) bool { return p.Design.Name == c.Name }); i >= 0 {
			c.Policy.CopyFrom(e.policies[i])
		}
		c.Noise = noiseFor(c.Policy, e.draws)
	}
}

// Learners lists the controllers of the groups that learn. Playing overwrites their weights.
type Learners func() []*rollout.Controller

// seededPlayer gives every entrant the same episodes, which are neither training's nor eval's.
type seededPlayer struct {
	learners  Learners
	seed      seeds.Seed
	collector *rollout.Collector
	runLog    *finding.Log
}

// PlaySeeded has the selection play in worlds that repeat from a seed. If the learners may compete with one
// another, the winner must also hold its own against the newest policies.
func (s *Selection) PlaySeeded(options rollout.Options, seed seeds.Seed, learners Learners, compete bool) {
	p := &seededPlayer{learners: learners, seed: seed, runLog: options.Log}
	options.Log = &finding.Log{}
	p.collector = rollout.New(options)
	s.player = p
	if compete {
		s.headToHead = p.headToHead
	}
}

func (p *seededPlayer) play(e *entrant, round, episodes int, limit int64) (result played, err error) {
	controllers := p.learners()
	e.loadInto(controllers...)
	if result.spent, err = p.collect(controllers, fmt.Sprint("round ", round), episodes, limit); err != nil {
		return result, err
	}
	for _, controller := range controllers {
		for _, life := range controller.Batch.Lives {
			result.add(controller.Name, life)
		}
	}
	if len(result.lives) == 0 {
		return result, errSpent
	}
	return result, nil
}

// collect leaves the lives of some episodes in the controllers' batches, and returns the steps that it took.
func (p *seededPlayer) collect(
	controllers []*rollout.Controller, name string, episodes int, limit int64,
) (int64, error) {
	c := p.collector
	for _, controller := range controllers {
		controller.Batch = rollout.Batch{} // or training's last would be taken for this collector's
	}
	c.Rewind()
	c.Seed = p.seed.Named("selection " + name)
	c.Episodes = int64(episodes)
	if c.Endless {
		c.Lives = c.Episodes
	}
	var err error
	began := c.Steps()
	for err == nil && c.Playing() {
		if err = c.Tick(); err == nil && c.Steps()-began > limit {
			err = errSpent
		}
	}
	c.Flush()
	return c.Steps() - began, err
}

// headToHead gives each entrant about half of the agents, and then plays the same episodes with the halves swapped.
func (p *seededPlayer) headToHead(a, b *entrant, episodes int, limit int64) (sides [2]returns, err error) {
	controllers := [2][]*rollout.Controller{p.learners()}
	a.loadInto(controllers[0]...)
	for _, controller := range controllers[0] {
		other := *controller
		other.Policy = model.New(controller.Policy.Design)
		b.loadInto(&other)
		controllers[1] = append(controllers[1], &other)
	}
	own := p.collector.PolicyMapping
	for swap := range 2 {
		p.collector.PolicyMapping = func(birth rollout.Birth) (*rollout.Controller, error) {
			controller, err := own(birth)
			if i := slices.Index(controllers[0], controller); i >= 0 {
				controller = controllers[(half(birth)+swap)%2][i]
			}
			return controller, err
		}
		spent, err := p.collect(slices.Concat(controllers[:]...), "head to head", episodes, limit)
		if err != nil {
			return sides, err
		}
		limit -= spent
		for side := range sides {
			for _, controller := range controllers[side] {
				sides[side].addBatch(controller)
			}
		}
	}
	return sides, nil
}

// half splits the agents in two: the world's first two sides by side, and any others by their names.
func half(b rollout.Birth) int {
	if b.Side < 2 {
		return b.Side
	}
	return int(b.Match.Named(b.Name) & 1)
}

func (p *seededPlayer) halt() { p.collector.Halt() }

// close passes on any faults, which the policy may well meet again once it has shipped.
func (p *seededPlayer) close() {
	p.collector.Close()
	for _, f := range p.collector.Log.List() {
		if f.Severity == finding.Fault {
			p.runLog.Add(finding.From(f, "It came after training, in the episodes that chose the policy to ship."))
		}
	}
}

// Source is the training's own source of experience. The methods are those of a rollout.Collector.
type Source interface {
	Collect(steps int64) error
	Flush()
	Steps() int64
	Halt()
}

// livePlayer puts an entrant in the learners' place, and follows the first lives that are born after that.
type livePlayer struct {
	learners  Learners
	collector Source
	maxSteps  *atomic.Int64
	// stride is the steps between looks at the lives.
	stride int64
}

// PlayLive has the selection play in worlds that cannot be reset at will, such as games and a cluster's.
// It stores in maxSteps the count of the source's steps that it may go on to.
func (s *Selection) PlayLive(source Source, learners Learners, maxSteps *atomic.Int64) {
	s.player = livePlayer{learners: learners, collector: source, maxSteps: maxSteps, stride: max(1, s.left/1000)}
}

func (p livePlayer) play(e *entrant, _, episodes int, limit int64) (result played, err error) {
	controllers := p.learners()
	e.loadInto(controllers...)
	began := p.collector.Steps()
	p.maxSteps.Store(began + limit + p.stride)
	result.rates = rates{}
	cohort, enrolled := map[uint64]*rollout.Life{}, 0
	for first := true; enrolled < episodes || len(cohort) > 0; first = false {
		result.spent = p.collector.Steps() - began
		if result.spent+p.stride > limit {
			return result, errSpent
		}
		if err := p.collector.Collect(p.stride); err != nil {
			return result, err
		}
		p.collector.Flush()
		for _, controller := range controllers {
			for _, s := range controller.Batch.Segments {
				result.rates.add(s, partsOfAPlay*result.spent/limit)
				// A life in the first batch may have been begun by another entrant.
				if s.Age == 0 && !first && enrolled < episodes {
					cohort[s.Life] = &rollout.Life{}
					enrolled++
				}
				follow(cohort, s, func(life rollout.Life) { result.add(controller.Name, life) })
			}
		}
	}
	result.spent = p.collector.Steps() - began
	if len(result.lives) == 0 {
		return result, errSpent
	}
	return result, nil
}

// follow adds a segment to its life, if that is one of the cohort.
func follow(cohort map[uint64]*rollout.Life, s *trajectory.Segment, ended func(rollout.Life)) {
	life := cohort[s.Life]
	if life == nil {
		return
	}
	life.Return = s.Epilogue.Return
	life.Length += int64(s.Len())
	if s.Ending != env.Running {
		delete(cohort, s.Life)
	}
	if s.Ending == env.Terminated || s.Ending == env.Truncated {
		ended(*life)
	}
}

func (p livePlayer) halt() { p.collector.Halt() }

func (livePlayer) close() {}
