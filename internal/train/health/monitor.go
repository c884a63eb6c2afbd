// Package health watches a group for signs that it runs but does not learn, such as no reward, values
// that diverge or entropy that collapses. It only reads the batch and the policy, and logs warnings.
package health

import (
	"math"

	"github.com/surefoot-rl/surefoot/internal/algo"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/lib/safetensors"
	"github.com/surefoot-rl/surefoot/internal/rollout"
)

// These count a group's own steps.
const (
	// checkEvery is the least time between two rounds of checks.
	checkEvery = 2000
	// lasting is how long a problem must go on before its warning, and be gone before that is withdrawn.
	lasting = 10_000
)

// A slow start is given a quarter of the run, but no more than this many steps.
const maxSlowStart = 1_000_000

// Monitor follows one group. Its exported fields are checkpointed.
type Monitor struct {
	Steps int64 `json:"steps"`
	// LargestReward is the greatest absolute reward, and LongestLife the most steps of any life.
	LargestReward float64 `json:"largest_reward"`
	LongestLife   int64   `json:"longest_life"`
	// Justified is the largest value that the rewards could add up to, under any gamma that the run has had.
	Justified float64 `json:"justified"`
	// FirstValue is the absolute size of the first value estimate, or -1 before that.
	FirstValue  float64     `json:"first_value"`
	Improvement improvement `json:"improvement"`
	// Streaks gives, by code, the steps for which a problem has lasted, or if negative been gone.
	Streaks map[string]int64 `json:"streaks"`

	// Unchecked counts the steps since the last checks. AtBound counts, for each continuous
	// action, those of them on which it was clipped to its lower bound and to its upper.
	Unchecked int64      `json:"unexamined"`
	AtBound   [][2]int64 `json:"at_bound"`
}

// New makes the monitor of a group with so many continuous actions.
func New(continuous int) Monitor {
	return Monitor{FirstValue: -1, Streaks: map[string]int64{}, AtBound: make([][2]int64, continuous)}
}

// Restore reads a monitor from a checkpoint. If there is none, the group may well have improved already.
func (m *Monitor) Restore(file *safetensors.File, key string) error {
	if !file.Has(key) {
		m.AssumeImproved()
		return nil
	}
	return file.Decode(key, m)
}

// Inherit reads, from the checkpoint of the run that a group starts from, whether it improved there.
func (m *Monitor) Inherit(file *safetensors.File, key string) error {
	var source Monitor
	err := source.Restore(file, key)
	m.Improvement.Seen = source.Improved()
	return err
}

// AssumeImproved is for a policy that is trained already, and may have nothing left to learn.
func (m *Monitor) AssumeImproved() { m.Improvement.Seen = true }

// BeginLesson has later returns compared only with one another, since the world has got harder.
func (m *Monitor) BeginLesson() { m.Improvement = improvement{Seen: m.Improved()} }

// Improved reports whether the group has ever got better.
func (m *Monitor) Improved() bool { return m.Improvement.shown() }

// Diverging reports whether the latest check found the value estimates far too large.
func (m *Monitor) Diverging() bool { return m.Streaks[valueDiverged] > 0 }

// Observe takes in a batch, before the learner has changed its rewards.
func (m *Monitor) Observe(controller *rollout.Controller) {
	heads, largest := controller.Schema.Heads, float32(0)
	for _, s := range controller.Batch.Segments {
		m.Steps += int64(s.Len())
		m.Unchecked += int64(s.Len())
		m.LongestLife = max(m.LongestLife, s.Age+int64(s.Len()))
		for _, reward := range s.Reward {
			if size := float32(math.Abs(float64(reward))); size > largest {
				largest = size
			}
		}
		for at := len(heads.Discrete); at < len(s.Action) && !m.Improvement.Seen; at += heads.Size() {
			for i, action := range s.Action[at:][:heads.Continuous] {
				if action <= -1 {
					m.AtBound[i][0]++
				} else if action >= 1 {
					m.AtBound[i][1]++
				}
			}
		}
	}
	m.LargestReward = max(m.LargestReward, float64(largest))
	m.Improvement.add(controller.Batch)
}

// Update describes a group just after an update.
type Update struct {
	Config      *config.Config
	Controller  *rollout.Controller
	Diagnostics algo.Diagnostics
	// Gamma is the discount that is in force. The setting may be auto.
	Gamma float64
	// RunSteps counts the steps of all groups.
	RunSteps int64
	// Stuck means that the run's return could have improved, and never has.
	Stuck bool
}

// Check follows an update. It warns of problems that have lasted, and withdraws warnings that are no longer true.
func (m *Monitor) Check(u Update, log *finding.Log) {
	if u.Diagnostics.Known && m.FirstValue < 0 {
		m.FirstValue = min(math.Abs(u.Diagnostics.Value), math.MaxFloat32)
	}
	if m.Unchecked < checkEvery || len(u.Controller.Batch.Segments) == 0 {
		return
	}
	e := evidence{m, u}
	m.Justified = max(m.Justified, (m.LargestReward+u.Diagnostics.Bonus)*e.horizon())
	for _, c := range checks {
		e.run(c, log)
	}
	m.Unchecked = 0
	clear(m.AtBound)
}

// evidence is all that the checks read.
type evidence struct {
	*Monitor
	Update
}

func (e evidence) run(c check, log *finding.Log) {
	lines := c.find(e)
	streak := e.Streaks[c.code]
	if lines != nil {
		streak = max(streak, 0) + e.Unchecked
	} else {
		streak = max(min(streak, 0)-e.Unchecked, -lasting)
	}
	e.Streaks[c.code] = streak
	early := e.RunSteps < min(e.Config.Steps/4, maxSlowStart)
	like := finding.Finding{Code: c.code, Severity: finding.Warning, Field: e.Controller.Name}
	switch {
	case lines == nil && !c.harmful && (streak <= -lasting || !e.Stuck):
		log.Withdraw(&like)
	case streak >= lasting && (c.harmful || !early) && !log.Has(&like):
		log.Add(finding.New(finding.Warning, c.code, lines[0], lines[1:]...).In(e.Controller.Name))
	}
}
