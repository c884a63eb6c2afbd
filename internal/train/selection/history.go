package selection

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/surefoot-rl/surefoot/internal/lib/safetensors"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/rollout"
	"github.com/surefoot-rl/surefoot/internal/train/stats"
)

// A run is cut into windows, and the policies are copied between each two. A copy is scored by the
// lives that ended in the windows on either side of it, which costs no step. The best few are kept.
const (
	windowsPerRun  = 64
	minWindowLives = 10
	maxCandidates  = 3
)

// returns sums the lives of the groups that learn.
type returns struct {
	Groups map[string]stats.Sample `json:"groups"`
	Steps  int64                   `json:"steps"`
}

func (r *returns) add(group string, life rollout.Life) {
	if r.Groups == nil {
		r.Groups = map[string]stats.Sample{}
	}
	s := r.Groups[group]
	s.Add(life.Return)
	r.Groups[group] = s
	r.Steps += life.Length
}

func (r *returns) addBatch(controller *rollout.Controller) {
	for _, life := range controller.Batch.Lives {
		r.add(controller.Name, life)
	}
}

func (r returns) plus(other returns) returns {
	sum := returns{Groups: map[string]stats.Sample{}, Steps: r.Steps + other.Steps}
	maps.Copy(sum.Groups, r.Groups)
	for name, s := range other.Groups {
		sum.Groups[name] = sum.Groups[name].Plus(s)
	}
	return sum
}

// all pools the groups.
func (r returns) all() (pooled stats.Sample) {
	for _, name := range slices.Sorted(maps.Keys(r.Groups)) {
		pooled = pooled.Plus(r.Groups[name])
	}
	return pooled
}

func (r returns) mean() float64 { return r.all().Mean() }

func (r returns) meanLength() float64 { return float64(r.Steps) / max(r.all().Count, 1) }

// anyGroupBehind reports whether any group does worse than in other. Then one group's gain may be another's loss.
func (r returns) anyGroupBehind(other returns) bool {
	for name, s := range other.Groups {
		if r.Groups[name].Count == 0 || r.Groups[name].Mean() < s.Mean() {
			return true
		}
	}
	return false
}

// candidate is the run's policies as they were at an earlier update.
type candidate struct {
	Steps   int64   `json:"steps"`
	Returns returns `json:"returns"`
	// Exploring means that random actions, and not these policies, earned much of the returns.
	Exploring bool `json:"exploring,omitempty"`

	policies []*model.Policy
}

// History keeps the earlier policies that may yet be the ones to ship. Its exported fields are checkpointed.
type History struct {
	// Best is in order, best first.
	Best []*candidate `json:"best"`
	// Pending was copied as the Open window began, and holds the returns of the window before that.
	Pending *candidate `json:"pending"`
	Open    returns    `json:"open"`
	// Low and High are the least and the greatest mean of any window.
	Low  float64 `json:"low"`
	High float64 `json:"high"`
	// EarlierSpan is the most that the return varied within any earlier lesson.
	EarlierSpan float64 `json:"earlier_span,omitempty"`
}

// BeginLesson forgets the policies and the returns so far, which cannot be compared with those to come.
func (h *History) BeginLesson() {
	span := h.EarlierSpan
	if h.Pending != nil {
		span = h.span()
	}
	*h = History{EarlierSpan: span}
}

// Observe takes in the lives of a learning group's batch.
func (h *History) Observe(controller *rollout.Controller) { h.Open.addBatch(controller) }

// CandidateDue reports whether the open window is full, at a step of a run with this total.
func (h *History) CandidateDue(steps, total int64) bool {
	began := int64(0)
	if h.Pending != nil {
		began = h.Pending.Steps
	}
	return steps-began >= total/windowsPerRun && h.Open.all().Count >= minWindowLives
}

// AddCandidate copies the policies, and begins a new window. Policies that are still exploring are never shipped.
func (h *History) AddCandidate(policies []*model.Policy, steps int64, exploring bool) {
	mean := h.Open.mean()
	if h.Pending == nil {
		h.Low, h.High = mean, mean
	} else if !h.Pending.Exploring {
		h.Pending.Returns = h.Pending.Returns.plus(h.Open)
		h.Best = slices.Insert(h.Best, 0, h.Pending) // of equals, the later is the better trained
		slices.SortStableFunc(h.Best, func(a, b *candidate) int {
			return cmp.Compare(b.Returns.mean(), a.Returns.mean())
		})
	}
	var spare []*model.Policy
	if len(h.Best) > maxCandidates {
		spare = h.Best[maxCandidates].policies
		h.Best = h.Best[:maxCandidates]
	}
	h.Low, h.High = min(h.Low, mean), max(h.High, mean)
	h.Pending = &candidate{Steps: steps, Returns: h.Open, Exploring: exploring, policies: copyPolicies(spare, policies)}
	h.Open = returns{}
}

// copyPolicies reuses the memory of those in spare, if they are of the same groups.
func copyPolicies(spare, policies []*model.Policy) []*model.Policy {
	if len(spare) != len(policies) {
		spare = nil
		for _, p := range policies {
			spare = append(spare, model.New(p.Design))
		}
	}
	for i, p := range policies {
		spare[i].CopyFrom(p)
	}
	return spare
}

// recent is the lives by which the newest policies are scored.
func (h *History) recent() returns {
	if h.Pending == nil {
		return h.Open
	}
	return h.Pending.Returns.plus(h.Open)
}

// span is how much the return has varied over the run. It is the scale on which a lead is large or small.
func (h *History) span() float64 {
	recent := h.recent().mean()
	return max(max(h.High, recent)-min(h.Low, recent), h.EarlierSpan)
}

const historyKey = "candidates"

// stored lists the candidates whose policies a checkpoint holds.
func (h *History) stored() []*candidate {
	if h.Pending == nil {
		return nil
	}
	return append(slices.Clone(h.Best), h.Pending)
}

func candidatePrefix(place int, group string) string {
	return fmt.Sprintf("candidate.%d:%s/", place, group)
}

// Export adds the history to a checkpoint.
func (h *History) Export(file *safetensors.File) error {
	for place, earlier := range h.stored() {
		for _, p := range earlier.policies {
			p.Export(file, candidatePrefix(place, p.Design.Name))
		}
	}
	return file.Encode(historyKey, h)
}

// Restore reads what Export added, if anything, given the run's policies.
func (h *History) Restore(file *safetensors.File, policies []*model.Policy) error {
	if !file.Has(historyKey) {
		return nil
	}
	err := file.Decode(historyKey, h)
	if err != nil || slices.Contains(h.Best, nil) {
		return cmp.Or(err, errors.New("one of its candidates is empty"))
	}
	for place, earlier := range h.stored() {
		for _, p := range policies {
			prefix := candidatePrefix(place, p.Design.Name)
			if !file.Has(prefix + "input.mean") { // the group came later
				continue
			}
			copied := model.New(p.Design)
			err = errors.Join(err, copied.Import(file, prefix))
			earlier.policies = append(earlier.policies, copied)
		}
	}
	return err
}
