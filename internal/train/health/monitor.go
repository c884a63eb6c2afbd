// Package health watches a group for signs that it runs but does not learn, and for the reason: no reward, values
// that diverge, an observation that goes stale, a discount that is too short, and more.
// It only reads the batch and the policy, and logs warnings.
package health

import (
	"math"
	"slices"

	"github.com/surefoot-rl/surefoot/internal/algo"
	"github.com/surefoot-rl/surefoot/internal/algo/explore"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/host"
	"github.com/surefoot-rl/surefoot/internal/lib/safetensors"
	"github.com/surefoot-rl/surefoot/internal/rollout"
	"github.com/surefoot-rl/surefoot/internal/rollout/guard"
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
	FirstValue float64 `json:"first_value"`
	// Contested means that it plays other learners, and Veteran that the policy that it began with had.
	// Such a policy may be good though its return has never risen.
	Contested bool `json:"contested,omitempty"`
	Veteran   bool `json:"veteran,omitempty"`

	// These are about the world as it is now.
	Progress   progress   `json:"improvement"`
	Ledger     ledger     `json:"ledger"`
	Stillness  stillness  `json:"stillness"`
	Prediction prediction `json:"prediction"`
	Resets     resets     `json:"resets"`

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
	source.Assess()
	m.Progress.Trained, m.Veteran = source.learned(), source.Veteran || source.Contested
	return err
}

// AssumeImproved is for a policy that is trained already, and may have nothing left to learn.
func (m *Monitor) AssumeImproved() { m.Progress.Trained = true }

// BeginLesson is for a world that has been changed. What follows is not compared with what came before.
func (m *Monitor) BeginLesson() {
	m.Assess()
	m.Progress, m.Ledger = progress{Trained: m.learned()}, ledger{}
	m.Stillness, m.Prediction = stillness{}, prediction{}
	m.Resets.Paused = true
}

// BeginWorlds is for a resume in worlds that have been made again.
func (m *Monitor) BeginWorlds() {
	m.Resets.afresh()
	clear(m.Ledger.Accounts)
}

// Assess brings Improved and Succeeded up to date. Observe does so every so often.
func (m *Monitor) Assess() { m.Progress.assess() }

func (m *Monitor) learned() bool { return m.Progress.Trained || m.Progress.Course == rising }

// Improved reports whether the group has ever got better.
func (m *Monitor) Improved() bool {
	return m.Progress.Trained || m.Progress.Course != level && m.Progress.Course != topmost
}

// Succeeded reports whether the group has learned something and kept it, or has no need to.
func (m *Monitor) Succeeded() bool { return m.learned() || m.Progress.Course == topmost || m.Veteran }

// LongEnough reports whether the group has had time to learn something.
func (m *Monitor) LongEnough() bool { return m.Progress.longEnough() }

// Diverging reports whether the latest check found the value estimates far too large.
func (m *Monitor) Diverging() bool { return m.Streaks[valueDiverged] > 0 }

// Observe takes in a batch, before the learner has changed its rewards. It is given the discount in force.
func (m *Monitor) Observe(controller *rollout.Controller, gamma float64, explorer *explore.Explorer) {
	spaces, batch, before := controller.Schema, controller.Batch.Segments, m.Steps
	heads, largest := spaces.Heads, float32(0)
	for _, s := range batch {
		m.Steps += int64(s.Len())
		m.Unchecked += int64(s.Len())
		m.LongestLife = max(m.LongestLife, s.Age+int64(s.Len()))
		for _, reward := range s.Reward {
			if size := float32(math.Abs(float64(reward))); size > largest {
				largest = size
			}
		}
		for at := len(heads.Discrete); at < len(s.Action) && !m.Improved(); at += heads.Size() {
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
	if len(batch)+len(controller.Batch.Lives) == 0 {
		return
	}
	window := m.Progress.add(controller.Batch, heads)
	m.Progress.addCosts(batch, heads, explorer, window)
	m.Ledger.add(batch, gamma, m.Progress.Curve)
	m.Stillness.add(batch, spaces)
	m.Prediction.add(batch, spaces, &m.Stillness)
	m.Resets.add(batch)
	if m.Steps/checkEvery > before/checkEvery {
		m.Assess()
	}
}

// Standing is what all of a run's learners have achieved.
type Standing struct {
	// Stuck means that the run's return could have improved, and never has.
	Stuck bool
	// Contest means that they play one another, so that their returns show nothing.
	Contest bool
	// Fruitless means that none has succeeded, and that their returns would show it.
	Fruitless bool
	// Draws means that their policies have shipped to draw their actions, since that scored clearly better.
	Draws bool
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
	Standing
}

// Check follows an update. It warns of problems that have lasted, and withdraws warnings that are no longer true.
func (m *Monitor) Check(u Update, log *finding.Log) {
	if u.Diagnostics.Known && m.FirstValue < 0 {
		m.FirstValue = min(math.Abs(u.Diagnostics.Value), math.MaxFloat32)
	}
	if m.Unchecked < checkEvery || len(u.Controller.Batch.Segments) == 0 {
		return
	}
	e := evidence{Monitor: m, Update: u, log: log}
	m.Contested = u.Contest
	m.Justified = max(m.Justified, (m.LargestReward+u.Diagnostics.Bonus)*e.horizon())
	for _, c := range checks {
		e.run(c)
	}
	m.Unchecked = 0
	clear(m.AtBound)
}

// Conclude makes each diagnosis as a run ends, however briefly it has held.
func (m *Monitor) Conclude(u Update, log *finding.Log) {
	evidence{Monitor: m, Update: u, log: log, ended: true}.conclude()
}

// Survey makes those diagnoses that random play can show.
func (m *Monitor) Survey(u Update, log *finding.Log) {
	evidence{Monitor: m, Update: u, log: log, ended: true, atRandom: true}.conclude()
}

// evidence is all that the checks read.
type evidence struct {
	*Monitor
	Update
	log             *finding.Log
	ended, atRandom bool
}

func (e evidence) run(c check) {
	lines := c.find(e)
	streak := e.Streaks[c.code]
	if lines != nil {
		streak = max(streak, 0) + e.Unchecked
	} else {
		streak = max(min(streak, 0)-e.Unchecked, -lasting)
	}
	e.Streaks[c.code] = streak
	slowStart := min(e.Config.Steps/4, maxSlowStart)
	if c.patient {
		slowStart *= 2
	}
	switch {
	case c.symptom && e.diagnosed():
		e.withdraw(c)
	case lines == nil && !c.harmful && (streak <= -lasting || !e.Stuck && !c.diagnosis):
		e.withdraw(c)
	case streak >= lasting && (c.harmful || e.RunSteps >= slowStart):
		e.warn(c, lines)
	}
}

func (e evidence) conclude() {
	e.Prediction.test(e.Controller.Schema.Inputs.Size, &e.Stillness)
	for _, c := range checks {
		if !c.diagnosis {
			continue
		}
		e.withdraw(c) // its evidence is out of date
		if lines := c.find(e); lines != nil {
			e.warn(c, lines)
		}
	}
	for _, c := range checks {
		if c.symptom && e.diagnosed() {
			e.withdraw(c)
		}
	}
}

func (e evidence) diagnosed() bool {
	return e.logged(guard.ResetIncomplete, host.ObsPrecision, obsStale, gammaShort)
}

func (e evidence) warn(c check, lines []string) {
	e.log.Note(finding.New(finding.Warning, c.code, lines[0], lines[1:]...).In(e.Controller.Name))
}

func (e evidence) withdraw(c check) {
	e.log.Withdraw(&finding.Finding{Code: c.code, Severity: finding.Warning, Field: e.Controller.Name})
}

// logged reports whether the run has a finding with any of some codes.
func (e evidence) logged(codes ...string) bool {
	return slices.ContainsFunc(e.log.List(), func(f finding.Finding) bool { return slices.Contains(codes, f.Code) })
}

// loggedByOthers leaves out the group's own warning.
func (e evidence) loggedByOthers(code string) bool {
	return slices.ContainsFunc(e.log.List(), func(f finding.Finding) bool {
		return f.Code == code && f.Field != e.Controller.Name
	})
}
