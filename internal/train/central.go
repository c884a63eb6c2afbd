package train

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/lib/safetensors"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
)

// wholeKey follows a learner's prefix in a checkpoint.
const wholeKey = "world_group"

// exportWhole keeps the world's group, which on a resume may not show again until the learner has been made.
func (g *group) exportWhole(file *safetensors.File, prefix string) error {
	if g.whole.Name == "" {
		return nil
	}
	return file.Encode(prefix+wholeKey, schema.New(g.whole).Group) // whose bounds are finite
}

// restoreWhole finds the world's group that a policy was made for. If the world declares it, it is taken as it is now.
func (s *groupSet) restoreWhole(file *safetensors.File, prefix, policy string) (whole env.Group, err error) {
	if file.Has(prefix + wholeKey) {
		err = file.Decode(prefix+wholeKey, &whole)
		err = cmp.Or(err, env.Spec{Groups: []env.Group{whole}}.Validate())
	}
	name := cmp.Or(whole.Name, policy)
	if i := slices.IndexFunc(s.spec.Groups, func(g env.Group) bool { return g.Name == name }); i >= 0 {
		whole = s.spec.Groups[i]
	}
	return whole, err
}

// noteNewCritics warns of each critic that a resume has begun again, and reports whether there are any.
func (t *Trainer) noteNewCritics(checkpoint *safetensors.File) (found bool) {
	for _, g := range t.groups.list() {
		name := g.controller.Name
		if g.controller.Central.Matches(checkpoint, learnerPrefix(name)) {
			continue
		}
		found = true
		t.Log.Add(finding.New(finding.Warning, "critic.changed",
			fmt.Sprintf("the critic of group %s has other inputs than it had, so a new one was begun", name),
			fmt.Sprintf("It learns alone for %s, and then the policy goes on from where it was.",
				english.Plural(g.config.PPO.WarmUp, "update", "")),
			"The worlds begin new episodes.").In(name))
	}
	return found
}

// describeCritic says what a central critic sees, if there is one.
func describeCritic(c *model.Central) string {
	if c == nil {
		return ""
	}
	var seen []string
	for _, f := range c.Design.Privileged {
		seen = append(seen, "the field "+f.Name)
	}
	seen = firstFew(seen)
	if len(c.Design.State) > 0 {
		seen = append(seen, "the state")
	}
	if len(c.Design.Mates) > 0 {
		seen = append(seen, "the team")
	}
	return "a critic that also sees " + english.WordSeries(seen, "and")
}
