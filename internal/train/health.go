package train

import (
	"math"
	"slices"

	"github.com/surefoot-rl/surefoot/internal/algo"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/lib/safetensors"
	"github.com/surefoot-rl/surefoot/internal/rollout"
)

// These count a group's own steps.
const (
	// examineEvery is the least time between two looks for symptoms.
	examineEvery = 2000
	// lasting is how long a symptom must go on to be warned of, and be gone for that to be withdrawn.
	lasting = 10_000
)

// A slow start is given a quarter of the run, but no more than this many steps.
const mostPatience = 1_000_000

// health watches a group for signs that it is alive but not learning. It only reads
// the batch and the policy. What is exported is checkpointed.
type health struct {
	Steps int64 `json:"steps"`
	// LargestReward is the greatest size of any, and LongestLife the greatest age.
	LargestReward float64 `json:"largest_reward"`
	LongestLife   int64   `json:"longest_life"`
	// Justified is the largest value that the rewards could ever have justified, under any gamma
	// that the run has had. FirstValue is the size of the first estimate, or -1 before that.
	Justified   float64     `json:"justified"`
	FirstValue  float64     `json:"first_value"`
	Improvement improvement `json:"improvement"`
	// Streaks gives, by code, the steps for which a symptom has lasted, or if negative been gone.
	Streaks map[string]int64 `json:"streaks"`

	// Unexamined counts the steps since the last look. AtBound counts, for each continuous
	// action, those of them on which it was clipped to its lower bound and to its upper.
	Unexamined int64      `json:"unexamined"`
	AtBound    [][2]int64 `json:"at_bound"`
}

func newHealth(reals int) health {
	return health{FirstValue: -1, Streaks: map[string]int64{}, AtBound: make([][2]int64, reals)}
}

// restore reads a group's health. With no record, the group may well have improved already.
func (h *health) restore(file *safetensors.File, prefix string) error {
	if !file.Has(prefix + healthKey) {
		h.Improvement.Seen = true
		return nil
	}
	return file.Decode(prefix+healthKey, h)
}

// inherit starts from another run's policy. One that improved there may have nothing left to learn.
func (h *health) inherit(file *safetensors.File, prefix string) error {
	var source health
	err := source.restore(file, prefix)
	h.Improvement.Seen = source.Improvement.shown()
	return err
}

// observe takes in a batch, before the learners have changed its rewards.
func (t *Trainer) observe() {
	var returns sample
	for _, g := range t.roster.list() {
		if !g.role.Learns {
			continue
		}
		g.health.observe(g.role)
		for _, life := range g.role.Batch.Lives {
			returns.add(life.Return)
		}
	}
	t.Contest.add(returns)
}

func (h *health) observe(role *rollout.Controller) {
	heads, largest := role.Schema.Heads, float32(0)
	for _, s := range role.Batch.Segments {
		h.Steps, h.Unexamined = h.Steps+int64(s.Len()), h.Unexamined+int64(s.Len())
		h.LongestLife = max(h.LongestLife, s.Age+int64(s.Len()))
		for _, reward := range s.Reward {
			if size := float32(math.Abs(float64(reward))); size > largest {
				largest = size
			}
		}
		for at := len(heads.Discrete); at < len(s.Action) && !h.Improvement.Seen; at += heads.Size() {
			for i, action := range s.Action[at:][:heads.Continuous] {
				if action <= -1 {
					h.AtBound[i][0]++
				} else if action >= 1 {
					h.AtBound[i][1]++
				}
			}
		}
	}
	h.LargestReward = max(h.LargestReward, float64(largest))
	h.Improvement.add(role.Batch)
}

// examine follows an update. It warns of symptoms that have lasted, and withdraws warnings that
// have stopped being true.
func (t *Trainer) examine() {
	for _, g := range t.roster.list() {
		h, vitals := &g.health, g.learner.Diagnostics()
		if vitals.Known && h.FirstValue < 0 {
			h.FirstValue = min(math.Abs(vitals.Value), math.MaxFloat32)
		}
		if h.Unexamined < examineEvery || len(g.role.Batch.Segments) == 0 {
			continue
		}
		c := checkup{health: h, config: g.config, role: g.role, vitals: vitals, stuck: t.stuck()}
		h.Justified = max(h.Justified, (h.LargestReward+vitals.Bonus)*c.horizon())
		patient := t.Steps < min(t.config.Steps/4, mostPatience)
		for _, s := range symptoms {
			h.follow(t.Log, s, c, patient)
		}
		h.Unexamined = 0
		clear(h.AtBound)
	}
}

// checkup is what symptoms are judged from.
type checkup struct {
	*health
	config *config.Config
	role   *rollout.Controller
	vitals algo.Diagnostics
	// stuck means that the return could have improved, and never has.
	stuck bool
}

func (h *health) follow(log *finding.Log, s symptom, c checkup, patient bool) {
	describe, streak := s.find(c), h.Streaks[s.code]
	if describe != nil {
		streak = max(streak, 0) + h.Unexamined
	} else {
		streak = max(min(streak, 0)-h.Unexamined, -lasting)
	}
	h.Streaks[s.code] = streak
	like := finding.Finding{Code: s.code, Severity: finding.Warning, Field: c.role.Name}
	switch {
	case describe == nil && !s.harmful && (streak <= -lasting || !c.stuck):
		log.Withdraw(&like)
	case streak >= lasting && (s.harmful || !patient) && !log.Has(&like):
		lines := describe()
		log.Add(finding.New(finding.Warning, s.code, lines[0], lines[1:]...).In(c.role.Name))
	}
}

// stuck reports whether no group has improved, in a run where that would show.
func (t *Trainer) stuck() bool {
	improved := slices.ContainsFunc(t.roster.list(), func(g *group) bool { return g.role.Learns && g.health.Improvement.shown() })
	return !improved && !t.Contest.found() && t.config.Opponent != SelfPlay
}
