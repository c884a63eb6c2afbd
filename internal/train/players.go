package train

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/seeds"
	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/rollout"
	"github.com/surefoot-rl/surefoot/internal/rollout/policymap"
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
}

func (p *played) add(group string, life rollout.Life) {
	p.lives = append(p.lives, life.Return)
	p.returns.add(group, life)
}

// means cuts the lives into so many runs, which are about the episodes. Lives that share one are not independent.
func (p *played) means(episodes int) (means []float64) {
	for i := range episodes {
		var s sample
		first := i * len(p.lives) / episodes
		for _, r := range p.lives[first:max(first+1, (i+1)*len(p.lives)/episodes)] {
			s.add(r)
		}
		means = append(means, s.mean())
	}
	return means
}

// takeRole has a group's role act as an entrant does.
func (e *entrant) takeRole(role *rollout.Controller) {
	if i := slices.IndexFunc(e.policies, func(p *model.Policy) bool { return p.Design.Name == role.Name }); i >= 0 {
		role.Policy.CopyFrom(e.policies[i])
	}
	role.Noise = e.noise(role.Policy)
}

// noise is the least with which a policy draws its actions, or else 0.
func (e *entrant) noise(p *model.Policy) float32 {
	if e.draws {
		return policymap.Frozen("", p).Noise
	}
	return 0
}

func (t *Trainer) castAs(e *entrant) (learners []*rollout.Controller) {
	for _, g := range t.roster.list() {
		if g.role.Learns {
			e.takeRole(g.role)
			learners = append(learners, g.role)
		}
	}
	return learners
}

// seededPlayer gives every entrant the same episodes, which are neither training's nor eval's.
type seededPlayer struct {
	*Trainer
	collector *rollout.Collector
	log       *finding.Log
}

func (t *Trainer) newSeededPlayer(longest int64) *seededPlayer {
	p := &seededPlayer{Trainer: t, log: &finding.Log{}}
	options := t.episodes(t.config, "", policymap.New(t.config, t.roster.roleFor, t.Opponent), 1)
	options.Log, options.MaxEpisodeSteps = p.log, min(cmp.Or(t.config.MaxEpisodeSteps, longest), longest)
	p.collector = rollout.New(options)
	return p
}

func (p *seededPlayer) play(e *entrant, round, episodes int, limit int64) (result played, err error) {
	roles := p.castAs(e)
	if result.spent, err = p.playRoles(roles, fmt.Sprint("round ", round), episodes, limit); err != nil {
		return result, err
	}
	for _, role := range roles {
		for _, life := range role.Batch.Lives {
			result.add(role.Name, life)
		}
	}
	if len(result.lives) == 0 {
		return result, errSpent
	}
	return result, nil
}

// playRoles leaves the lives of some episodes in the roles' harvests.
func (p *seededPlayer) playRoles(roles []*rollout.Controller, name string, episodes int, limit int64) (spent int64, err error) {
	c := p.collector
	for _, role := range roles {
		role.Batch = rollout.Batch{} // or training's last would be taken for this collector's
	}
	c.Rewind()
	c.Seed, c.Episodes = seeds.Seed(p.config.Seed).Named("selection "+name), int64(episodes)
	if c.Endless {
		c.Lives = c.Episodes
	}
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
	roles := [2][]*rollout.Controller{p.castAs(a)}
	for _, role := range roles[0] {
		other := *role
		other.Policy = model.New(role.Policy.Design)
		b.takeRole(&other)
		roles[1] = append(roles[1], &other)
	}
	own := p.collector.PolicyMapping
	for swap := range 2 {
		p.collector.PolicyMapping = func(birth rollout.Birth) (*rollout.Controller, error) {
			role, err := own(birth)
			if i := slices.Index(roles[0], role); i >= 0 {
				role = roles[(half(birth)+swap)%2][i]
			}
			return role, err
		}
		spent, err := p.playRoles(slices.Concat(roles[:]...), "head to head", episodes, limit)
		if err != nil {
			return sides, err
		}
		limit -= spent
		for side := range sides {
			for _, role := range roles[side] {
				for _, life := range role.Batch.Lives {
					sides[side].add(role.Name, life)
				}
			}
		}
	}
	return sides, nil
}

// half parts a world's first two sides, and any other agents by their names.
func half(b rollout.Birth) int {
	if b.Side < 2 {
		return b.Side
	}
	return int(b.Episode.Named(b.Name) & 1)
}

func (p *seededPlayer) halt() { p.collector.Halt() }

// close passes on any faults, which the policy may well meet again once it has shipped.
func (p *seededPlayer) close() {
	p.collector.Close()
	for _, f := range p.log.List() {
		if f.Severity == finding.Fault {
			p.Log.Add(finding.From(f, "It came after training, in the episodes that chose the policy to ship."))
		}
	}
}

// livePlayer is for worlds that go on by themselves, as games and a cluster's do. It puts an entrant
// in the learner's place, and follows the first lives that are born after that.
type livePlayer struct {
	*Trainer
	// stride is the steps between looks at the lives.
	stride int64
}

func (p livePlayer) play(e *entrant, _, episodes int, limit int64) (result played, err error) {
	roles, began := p.castAs(e), p.collector.Steps()
	p.extraSteps.Store(began + limit + p.stride)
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
		for _, role := range roles {
			for _, s := range role.Batch.Segments {
				if s.Age == 0 && !first && enrolled < episodes { // the first may have been begun by another entrant
					cohort[s.Life], enrolled = &rollout.Life{}, enrolled+1
				}
				follow(cohort, s, func(life rollout.Life) { result.add(role.Name, life) })
			}
		}
	}
	result.spent = p.collector.Steps() - began
	if len(result.lives) == 0 {
		return result, errSpent
	}
	return result, nil
}

// follow adds a stretch to its life, if that is one of the cohort.
func follow(cohort map[uint64]*rollout.Life, s *trajectory.Segment, ended func(rollout.Life)) {
	life := cohort[s.Life]
	if life == nil {
		return
	}
	for _, reward := range s.Reward {
		life.Return += float64(reward)
	}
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
