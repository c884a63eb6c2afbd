package train

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/algo"
	"github.com/surefoot-rl/surefoot/internal/algo/explore"
	"github.com/surefoot-rl/surefoot/internal/algo/replay"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/seeds"
	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/rollout"
	"github.com/surefoot-rl/surefoot/internal/rollout/policymap"
	"github.com/surefoot-rl/surefoot/internal/train/health"
	"github.com/surefoot-rl/surefoot/internal/train/placement"
	"github.com/surefoot-rl/surefoot/internal/train/runner"
)

// groupSet is the run's groups. A group's first weights follow from its name and the seed, so it
// does not matter when, or in which world, it first appears.
type groupSet struct {
	config  *config.Config
	spec    env.Spec // empty in imitation
	devices *placement.Devices
	budget  placement.Budget
	log     *finding.Log
	// sources holds what groups start from, by the run that the settings name.
	sources map[string]*Source
	steps   int64 // the run's, at the last update
	// goalRewards is nil without hindsight replay.
	goalRewards replay.GoalRewards
	// pastSelves are the steps of those in self-play. A group that appears late gives each its first weights.
	pastSelves []int64
	// interval is the worlds' time between decisions, or 0.
	interval float64
	// overlap means that the worlds act with copies of the policies. Learning is held while they do so beside an update.
	overlap  bool
	learning sync.Mutex

	sorted atomic.Pointer[[]*group] // by name; replaced, never changed
}

type group struct {
	controller *rollout.Controller
	learner    algo.Learner
	whole      env.Group // the world's group that it was made for, with the fields that only critics see
	placed     placement.Choice
	config     *config.Config
	schedule   *algo.Schedule
	horizon    algo.Horizon
	explorer   explore.Explorer
	score      score
	health     health.Monitor
	metrics    map[string]float64    // the learner's, in the latest line; replaced, never changed
	pool       *opponentPool         // nil except in self-play
	spare      []*trajectory.Segment // hold a deferred batch
	batcher    *model.Batcher        // nil unless it acts on a GPU
	imageCache *model.ImageCache     // nil unless it could then learn from the same images
}

func (s *groupSet) list() []*group {
	if groups := s.sorted.Load(); groups != nil {
		return *groups
	}
	return nil
}

func (s *groupSet) policies() (policies []*model.Policy) {
	for _, g := range s.list() {
		policies = append(policies, g.learner.Policy())
	}
	return policies
}

// learners lists the controllers of the groups that are not frozen.
func (s *groupSet) learners() (controllers []*rollout.Controller) {
	for _, g := range s.list() {
		if g.controller.Learns {
			controllers = append(controllers, g.controller)
		}
	}
	return controllers
}

func (s *groupSet) find(name string) *group {
	for _, g := range s.list() {
		if g.controller.Name == name {
			return g
		}
	}
	return nil
}

// controllerFor is learnerFor where no critic reads the worlds.
func (s *groupSet) controllerFor(spaces env.Group) (*rollout.Controller, error) {
	return s.learnerFor(spaces, env.Group{})
}

// learnerFor is a policymap.LearnerFor. It finds or makes the group with the name of spaces.
func (s *groupSet) learnerFor(spaces, whole env.Group) (*rollout.Controller, error) {
	s.learning.Lock() // a new learner needs the threads and the devices to itself
	defer s.learning.Unlock()
	g := s.find(spaces.Name)
	if g == nil {
		var err error
		if g, err = s.add(spaces, whole, s.sources[s.config.SourceOf(spaces.Name)], placement.Choice{}); err != nil {
			return nil, err
		}
	}
	if differences := g.controller.Schema.Differences(spaces); differences != nil {
		headline := fmt.Sprintf("group %s has a policy for other spaces than these agents have", spaces.Name)
		advice := "If the environment has changed, change it back or train a new run. " +
			"Agents with different spaces need groups of their own."
		return nil, finding.Refuse(headline, append(differences, advice)...)
	}
	noteWorld(&g.learner.Policy().Design, spaces)
	return g.controller, nil
}

// noteWorld keeps what an export must know of a world, which may show only in play or after a resume.
func noteWorld(design *model.Design, spaces env.Group) {
	if spaces.Protocol != design.Protocol && spaces.Protocol != "" {
		design.Protocol = spaces.Protocol
	}
	for _, key := range spaces.Ignored {
		if at, known := slices.BinarySearch(design.Ignored, key); !known {
			design.Ignored = slices.Insert(slices.Clone(design.Ignored), at, key)
		}
	}
}

// add makes a group, with the weights of another run if one is given.
func (s *groupSet) add(spaces, whole env.Group, source *Source, before placement.Choice) (*group, error) {
	g, err := s.newGroup(spaces, whole, before)
	if err != nil {
		return nil, err
	}
	if warning := s.config.Unlisted(spaces.Name); warning != nil {
		s.log.Add(warning)
	}
	g.health = health.New(g.learner.Policy().Schema.Heads.Continuous)
	if source == nil {
		s.inherit(g, model.Design{})
	} else if err := s.adopt(g, source, g.config.SourceOf(spaces.Name)); err != nil {
		return nil, err
	}
	g.explorer.Trained = g.health.Improved()
	acting := g.learner.Policy()
	if s.overlap {
		acting = actingCopy(acting)
	}
	g.controller = policymap.Frozen(spaces.Name, acting)
	g.controller.Central = g.learner.CentralInputs()
	g.controller.Learns = !g.config.Groups[spaces.Name].Frozen
	g.setNoise(s.steps)
	if g.config.Opponent == policymap.SelfPlay {
		g.pool = newOpponentPool(g.controller.Policy)
		g.pool.keep(s.pastSelves)
	}
	groups := append(slices.Clone(s.list()), g)
	slices.SortFunc(groups, func(a, b *group) int { return strings.Compare(a.controller.Name, b.controller.Name) })
	s.sorted.Store(&groups)
	return g, nil
}

// newGroup makes a group's learner, if it fits in memory, on the device that suits it.
func (s *groupSet) newGroup(spaces, whole env.Group, before placement.Choice) (*group, error) {
	c := s.config.ForGroup(spaces.Name)
	central := algo.Central(c, s.spec, whole)
	if err := checkImages(c, spaces, central); err != nil {
		return nil, err
	}
	g := &group{config: c, whole: whole, schedule: new(algo.NewSchedule(c.Steps))}
	setup := algo.Setup{
		Config:    c,
		Group:     spaces,
		Central:   central,
		Log:       s.log,
		FirstStep: s.steps,
		Seed:      seeds.Seed(c.Seed).Named("group " + spaces.Name),
		Schedule:  g.schedule,
		Horizon:   &g.horizon,
		Explorer:  &g.explorer,

		GoalRewards: s.goalRewards,
	}
	a := algorithmOf(c)
	err := s.budget.AdmitLearner(setup, a.needs)
	if err == nil {
		g.placed, err = s.devices.Place(&setup, a.load(c), before)
	}
	if err == nil && g.placed.GPU != "" && c.Algorithm().OnPolicy && len(setup.Design().Images) > 0 {
		g.imageCache = &model.ImageCache{}
		setup.ImageCache = g.imageCache
	}
	if err == nil {
		g.learner, err = a.make(setup)
	}
	if err == nil {
		err = checkImageNetwork(g.learner.Policy().Design)
	}
	return g, err
}

// inherit carries over two facts about weights that are trained already: whether they need a mask,
// and the time between their decisions.
func (s *groupSet) inherit(g *group, trained model.Design) {
	design := &g.learner.Policy().Design
	design.Masked = trained.Masked
	design.Interval = cmp.Or(s.interval, trained.Interval)
	runner.CheckInterval(s.log, design.Name, trained.Interval, s.interval)
}

// selfPlayOpponent is a policymap.Opponent.
func (s *groupSet) selfPlayOpponent(b rollout.Birth, own *rollout.Controller) (*rollout.Controller, error) {
	return s.find(own.Name).pool.pick(b, own)
}

// study takes in a batch as it ends, which may be before its update. What it finds decides how the next is collected.
func (g *group) study(batch []*trajectory.Segment, at algo.Progress) {
	if g.config.Normalize.RewardSign {
		algo.SignRewards(batch)
	}
	g.horizon.Observe(batch)
	g.explorer.Observe(batch, g.controller.Schema.Heads, g.config.Explore, float64(at.Steps)/float64(g.config.Steps))
}

func (g *group) learn(batch []*trajectory.Segment, at algo.Progress) error {
	at.Suspect = g.health.Diverging()
	return g.learner.Learn(batch, at)
}

func (g *group) gamma() float64 { return g.horizon.Gamma(g.config) }

// setNoise sets the group's exploration noise for a point in the run, and the discount that it collects with.
func (g *group) setNoise(steps int64) {
	if g.controller.Learns {
		g.controller.Noise = g.learner.Noise(steps)
		g.controller.Decay = 1 - g.gamma()
		if !g.config.Algorithm().TakesBonus {
			g.controller.Hold = float32(g.explorer.Weight)
		}
	}
}

// exploring reports whether an epsilon-greedy group takes many more random actions than it will in the end.
func (g *group) exploring() bool {
	const slight = 0.1
	c := g.controller
	return c.Learns && c.Policy.Design.Kind == model.Values && float64(c.Noise) > g.config.Epsilon().End+slight
}

// noteMasks records in the policy that it needs a mask, once one has forbidden it anything.
// The policy has learned nothing about an action that it was never free to take.
func (g *group) noteMasks(segments []*trajectory.Segment) {
	design := &g.learner.Policy().Design
	words, options := g.controller.Schema.Heads.MaskWords(), g.controller.Schema.MaskSize
	for _, s := range segments {
		if design.Masked || words == 0 {
			return
		}
		allowed := 0
		for _, word := range s.Mask[:s.Len()*words] {
			allowed += bits.OnesCount32(word)
		}
		design.Masked = allowed < s.Len()*options
	}
}
