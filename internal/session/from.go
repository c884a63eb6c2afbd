package session

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"path/filepath"
	"slices"

	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/model/nn"
	"github.com/surefoot-rl/surefoot/internal/model/preprocess"
	"github.com/surefoot-rl/surefoot/internal/store/rundir"
	"github.com/surefoot-rl/surefoot/internal/train"
)

// inherit gives the settings that the weights of a run, or of a policy file, depend on.
func inherit(source string) (config.Settings, error) {
	if source == "" {
		return nil, nil
	}
	if err := rundir.CheckEarlier(source); err != nil {
		return nil, err
	}
	run, file := rundir.Policy(source)
	all, err := rundir.ReadSettings(run)
	if err == nil || exists(filepath.Join(run, rundir.ConfigFile)) || !exists(file) {
		return all.Inherited(), err
	}
	policies, err := readPolicies(file)
	if err != nil || len(policies) == 0 {
		return nil, err
	}
	settings := networkSettings(policies[0].Design)
	seeing := slices.IndexFunc(policies, func(p *model.Policy) bool { return len(p.Design.Images) > 0 })
	maps.Copy(settings, imageSettings(policies[max(seeing, 0)].Design))
	return settings, nil
}

// networkSettings gives the settings that can be read from a policy file alone.
func networkSettings(d model.Design) config.Settings {
	s := config.Settings{
		"net.hidden": d.Hidden, "net.activation": string(d.Activation), "net.memory": d.Memory,
		"net.layer_norm": d.LayerNorm, "normalize.observations": d.InputLimit < math.MaxFloat32,
		"action_repeat": max(d.Repeat, 1),
	}
	if d.SetHeads > 0 {
		s["net.set_heads"] = d.SetHeads
	}
	switch d.Kind {
	case model.Values:
		s["algo"], s["dqn.duelling"] = "dqn", d.Duelling
		if d.Memory > 0 || d.LayerNorm && !d.Duelling { // either can go on from the other's weights, but for memory
			s["algo"] = "pqn"
		}
	case model.Squashed:
		s["algo"] = "sac"
	}
	return s
}

// imageSettings gives those under which a new policy reads the same images in the same way.
func imageSettings(d model.Design) config.Settings {
	if len(d.Images) == 0 {
		return config.Settings{"net.encoder": nn.Flat}
	}
	o := preprocess.Options{Stack: d.Images[0].Stack, Deflicker: d.Images[0].Deflicker, Grids: d.ImageNetwork != nn.Flat}
	o.Grey = slices.ContainsFunc(d.Images, func(im preprocess.Image) bool { return im.Grey })
	o.Size = []int{}
	for _, im := range d.Images {
		if !slices.Equal(preprocess.Choose(d.Group, o), d.Images) { // then all that can be resized have one size
			o.Size = []int{im.Height, im.Width}
		}
	}
	return config.Settings{
		"net.encoder": d.ImageNetwork,
		"image.size":  o.Size, "image.grey": o.Grey, "image.stack": o.Stack, "image.deflicker": o.Deflicker,
	}
}

// continueEpsilon starts epsilon where that of the "from" run had got to, unless the settings give one.
// An epsilon that is only in a file of settings does not count, if "from" was typed.
func continueEpsilon(c *config.Config, given, typed config.Settings) config.Problems {
	key := c.Algorithm().Section + ".epsilon_start"
	if _, set := given[key]; !c.Algorithm().EpsilonGreedy || typed[key] != nil || set && typed["from"] == nil {
		return nil
	}
	epsilons := config.Settings{}
	for _, group := range append(c.GroupNames(), "") {
		source, own := c.Groups[group].From, "groups."+group+"."+key
		if group == "" {
			source, own = c.From, key
		}
		if source != "" && (group == "" || given[own] == nil) {
			epsilons[own] = max(lastEpsilon(source, group, c.Epsilon().Start), c.ForGroup(group).Epsilon().End)
		}
	}
	return c.Apply(epsilons)
}

// lastEpsilon reads it from a run's metrics. It gives first if the run has yet to learn, and 0 if it has no metrics.
func lastEpsilon(source, group string, first float64) float64 {
	run, _ := rundir.Policy(source)
	byGroup, known := rundir.LatestMetric(run, "epsilon")
	if !known {
		return 0
	}
	if len(byGroup) == 0 {
		return first
	}
	epsilon := cmp.Or(byGroup[group], slices.Min(slices.Collect(maps.Values(byGroup))))
	return math.Round(epsilon*1e4) / 1e4
}

// readSources reads what the "from" settings name.
// Once a run has a checkpoint of its own, it no longer depends on them.
func (s *session) readSources(c *config.Config, optional bool) (map[string]*train.Source, error) {
	sources := map[string]*train.Source{}
	for _, group := range append(c.GroupNames(), "") {
		name := c.SourceOf(group)
		if name == "" || sources[name] != nil {
			continue
		}
		source, err := s.readSource(name)
		if err != nil && !optional {
			return nil, err
		}
		sources[name] = source
	}
	return sources, nil
}

// readSource reads a run's newest checkpoint, or its policy if it has none, or a policy file.
func (s *session) readSource(name string) (*train.Source, error) {
	run, file := rundir.Policy(name)
	if run == name {
		source, err := s.readCheckpoint(run)
		if source != nil || err != nil && !errors.Is(err, rundir.ErrNoneWhole) {
			return source, err
		}
		if !exists(file) {
			return nil, cmp.Or(err, finding.Refuse(run+" has no checkpoint or policy to start from"))
		}
	}
	policies, err := readPolicies(file)
	if err != nil {
		return nil, err
	}
	return &train.Source{Policies: policies}, nil
}

// readCheckpoint gives nil if the run has none.
func (s *session) readCheckpoint(run string) (*train.Source, error) {
	checkpoint, skipped, err := rundir.NewestCheckpoint(run)
	if checkpoint == nil {
		return nil, err
	}
	s.Log.AddAll(skipped)
	checkpoint.Drop("/replay/planes.")      // they may take gigabytes, and a new run gathers its own experience
	settings, _ := rundir.ReadSettings(run) // the checkpoint is enough
	stored, _ := config.FromStored(settings)
	source := &train.Source{Checkpoint: checkpoint, Cloned: len(stored.Imitate.Recordings) > 0}
	if source.Policies, err = model.Import(checkpoint); err != nil {
		return nil, err
	}
	if source.Saved, err = train.ReadSavedSettings(checkpoint, &stored); err != nil {
		return nil, err
	}
	return source, nil
}

func readPolicies(file string) ([]*model.Policy, error) {
	policies, err := model.ReadFile(file)
	if err != nil {
		return nil, finding.Refuse("cannot read the policy: " + err.Error())
	}
	return policies, nil
}
