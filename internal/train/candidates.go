package train

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/surefoot-rl/surefoot/internal/lib/safetensors"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/rollout"
)

// A run is cut into windows, and the policies are copied between each two. A copy is judged by the
// lives that ended in the windows on either side of it, which costs no step. The best few are kept.
const (
	windowsPerRun, leastWindowLives = 64, 10
	mostCandidates                  = 3
)

// returns sums the lives of the groups that learn.
type returns struct {
	Groups map[string]sample `json:"groups"`
	Steps  int64             `json:"steps"`
}

func (r *returns) add(group string, life rollout.Life) {
	if r.Groups == nil {
		r.Groups = map[string]sample{}
	}
	s := r.Groups[group]
	s.add(life.Return)
	r.Groups[group], r.Steps = s, r.Steps+life.Length
}

func (r returns) plus(other returns) returns {
	sum := returns{Groups: map[string]sample{}, Steps: r.Steps + other.Steps}
	maps.Copy(sum.Groups, r.Groups)
	for name, s := range other.Groups {
		sum.Groups[name] = sum.Groups[name].plus(s)
	}
	return sum
}

// all pools the groups.
func (r returns) all() (pooled sample) {
	for _, name := range slices.Sorted(maps.Keys(r.Groups)) {
		pooled = pooled.plus(r.Groups[name])
	}
	return pooled
}

func (r returns) mean() float64 { return r.all().mean() }

func (r returns) meanLength() float64 { return float64(r.Steps) / max(r.all().Count, 1) }

// costsAGroup reports whether any group does worse than in other. Then one group's gain may be another's loss.
func (r returns) costsAGroup(other returns) bool {
	for name, s := range other.Groups {
		if r.Groups[name].Count == 0 || r.Groups[name].mean() < s.mean() {
			return true
		}
	}
	return false
}

// candidate is the run's policies as they were at an earlier update.
type candidate struct {
	Steps   int64   `json:"steps"`
	Returns returns `json:"returns"`
	// Exploring means that chance, and not these policies, earned much of the returns.
	Exploring bool `json:"exploring,omitempty"`

	policies []*model.Policy
}

// candidates are the earlier policies that may yet be the ones to ship. What is exported is checkpointed.
type candidates struct {
	// Best is in order, best first.
	Best []*candidate `json:"best"`
	// Pending was copied as the Open window began, and holds the returns of the window before that.
	Pending *candidate `json:"pending"`
	Open    returns    `json:"open"`
	// Low and High are the least and the greatest mean of any window.
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

// observe takes in a batch's lives, before the update that follows them.
func (c *candidates) observe(r *roster, steps, total int64) {
	for _, g := range r.list() {
		if !g.role.Learns {
			continue
		}
		for _, life := range g.role.Batch.Lives {
			c.Open.add(g.role.Name, life)
		}
	}
	began := int64(0)
	if c.Pending != nil {
		began = c.Pending.Steps
	}
	if steps-began >= total/windowsPerRun && c.Open.all().Count >= leastWindowLives {
		c.closeWindow(r, steps)
	}
}

func (c *candidates) closeWindow(r *roster, steps int64) {
	mean := c.Open.mean()
	next := &candidate{Steps: steps, Returns: c.Open, Exploring: slices.ContainsFunc(r.list(), (*group).exploring)}
	if c.Pending == nil {
		c.Low, c.High = mean, mean
	} else if !c.Pending.Exploring {
		c.Pending.Returns = c.Pending.Returns.plus(c.Open)
		c.Best = slices.Insert(c.Best, 0, c.Pending) // of equals, the later is the better trained
		slices.SortStableFunc(c.Best, func(a, b *candidate) int { return cmp.Compare(b.Returns.mean(), a.Returns.mean()) })
	}
	if len(c.Best) > mostCandidates {
		next.policies, c.Best = c.Best[mostCandidates].policies, c.Best[:mostCandidates]
	}
	next.policies = copyPolicies(next.policies, r.policies())
	c.Low, c.High = min(c.Low, mean), max(c.High, mean)
	c.Pending, c.Open = next, returns{}
}

// exploring reports whether DQN takes many more random actions than it will in the end.
func (g *group) exploring() bool {
	const slight = 0.1
	return g.role.Learns && g.role.Policy.Design.Kind == model.Values && float64(g.role.Noise) > g.config.DQN.EpsilonEnd+slight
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

// recent is the lives that speak for the newest policies.
func (c *candidates) recent() returns {
	if c.Pending == nil {
		return c.Open
	}
	return c.Pending.Returns.plus(c.Open)
}

// span is how much the return has varied over the run, by which a difference is judged large or small.
func (c *candidates) span() float64 {
	recent := c.recent().mean()
	return max(c.High, recent) - min(c.Low, recent)
}

const candidatesKey = "candidates"

// stored lists those whose policies a checkpoint holds.
func (c *candidates) stored() []*candidate {
	if c.Pending == nil {
		return nil
	}
	return append(slices.Clone(c.Best), c.Pending)
}

func candidatePrefix(place int, group string) string {
	return fmt.Sprintf("candidate.%d:%s/", place, group)
}

func (c *candidates) export(file *safetensors.File) error {
	for place, earlier := range c.stored() {
		for _, p := range earlier.policies {
			p.Export(file, candidatePrefix(place, p.Design.Name))
		}
	}
	return file.Encode(candidatesKey, c)
}

// restore reads what export added, if anything, given the run's policies.
func (c *candidates) restore(file *safetensors.File, policies []*model.Policy) error {
	if !file.Has(candidatesKey) {
		return nil
	}
	err := file.Decode(candidatesKey, c)
	if err != nil || slices.Contains(c.Best, nil) {
		return cmp.Or(err, errors.New("one of its candidates is empty"))
	}
	for place, earlier := range c.stored() {
		for _, p := range policies {
			if prefix := candidatePrefix(place, p.Design.Name); file.Has(prefix + "input.mean") { // or the group came later
				copied := model.New(p.Design)
				err = errors.Join(err, copied.Import(file, prefix))
				earlier.policies = append(earlier.policies, copied)
			}
		}
	}
	return err
}
