package unityyaml

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/lib/mlagents"
)

// ML-Agents has a trainer for each behaviour, and Surefoot one run for them all. This file makes one of the other.

// member is a behaviour that the run is to train. Its spaces are empty until the world has shown them.
type member struct {
	*behaviour
	spaces env.Group
}

// run is a translation that is being made.
type run struct {
	*outcome
	file    *file
	members []member
	result  config.Translation
}

// translate gives the file's settings for a world's groups. With none, it takes every listed behaviour to be there.
func (f *file) translate(groups []env.Group) config.Translation {
	r := &run{outcome: f.newOutcome(), file: f}
	r.result = config.Translation{Problems: f.listProblems(), Out: f.out, For: f.translate}
	if slices.ContainsFunc(groups, isBehaviour) {
		r.listBehaviours()
	}
	r.findMembers(groups)
	r.takeSettings()
	r.chooseAlgorithm()
	r.addUp(groups != nil)
	r.scaleEntropy()
	r.takeDemonstrations()
	for _, m := range r.members {
		r.notes = append(r.notes, m.notes...)
	}
	for _, b := range f.behaviours { // any of them may yet appear
		r.notes = append(r.notes, b.notes...)
	}
	r.result.Notes = mergeNotes(append(r.notes, f.notes...))
	maps.DeleteFunc(r.settings, func(key string, _ any) bool {
		if inGroup, is := strings.CutPrefix(key, "groups."); is {
			_, own, _ := strings.Cut(inGroup, ".")
			return r.isOverridden(own) || r.isOverridden(key)
		}
		return r.isOverridden(key)
	})
	r.result.Settings = r.settings
	return r.result
}

// isBehaviour is false for a group of another kind of world, to whose name the file is not held.
func isBehaviour(g env.Group) bool { return strings.HasPrefix(g.Protocol, mlagents.Protocol) }

func (r *run) listBehaviours() {
	r.result.Listed = r.file.behaviourNames()
	if r.file.defaults == nil {
		r.result.Substitute = r.file.base.entry.key
	}
}

func (r *run) findMembers(groups []env.Group) {
	f := r.file
	for _, g := range groups {
		b := f.find(g.Name)
		if b == nil && f.defaults == nil && len(f.behaviours) > 0 && isBehaviour(g) {
			r.result.Problems = append(r.result.Problems, fmt.Sprintf(
				"behaviors: the game has the behaviour %s, and %s has neither that nor default_settings; its nearest is %.100s",
				g.Name, f.path, f.nearestBehaviour(g.Name)))
		}
		r.members = append(r.members, member{cmp.Or(b, f.base), g})
	}
	if groups != nil {
		return
	}
	for _, b := range f.behaviours {
		r.members = append(r.members, member{b, env.Group{Name: b.entry.key}})
	}
	if r.members == nil {
		r.members = []member{{behaviour: f.base}}
	}
}

func isPerGroup(key string) bool {
	isOwn := func(s config.Setting) bool { return s.Key == key && s.PerGroup }
	return key == "from" || slices.ContainsFunc(config.All, isOwn)
}

// ownSettings gives those that a group may have, in which a behaviour differs from the run.
func (f *file) ownSettings(b *behaviour) config.Settings {
	own := config.Settings{}
	defaults := config.Defaults(b.algorithm())
	for _, s := range config.All {
		value, has := b.settings[s.Key]
		inherited, inherits := f.base.settings[s.Key]
		if !has && inherits {
			value = s.Value(&defaults)
		}
		if s.PerGroup && (has || inherits) && config.Format(value) != config.Format(inherited) {
			own[s.Key] = value
		}
	}
	if source := b.settings["from"]; source != nil && (f.defaults != nil || len(f.behaviours) > 1) {
		own["from"] = source
	}
	return own
}

func (b *behaviour) algorithm() string {
	if b.trainer == sac {
		return sac
	}
	return ppo
}

// takeSettings gives the run the base's settings, and each group those in which it differs.
func (r *run) takeSettings() {
	f := r.file
	maps.Copy(r.settings, f.settings)
	for key, value := range f.base.settings {
		isOneOfSeveral := key == "from" && f.defaults == nil && len(f.behaviours) > 1
		if isPerGroup(key) && !isOneOfSeveral {
			r.settings[key] = value
		}
	}
	for _, b := range f.behaviours {
		for key, value := range f.ownSettings(b) {
			if !strings.Contains(b.entry.key, ".") && b.entry.key != "" {
				r.settings["groups."+b.entry.key+"."+key] = value
			}
		}
	}
	r.takeShared()
}

// takeShared takes each setting that all groups must share from the first behaviour that has it.
func (r *run) takeShared() {
	all := r.file.behaviours
	if all == nil {
		all = []*behaviour{r.file.base}
	}
	var differing []string
	for _, s := range config.All {
		first := slices.IndexFunc(all, func(b *behaviour) bool { return b.settings[s.Key] != nil })
		if first < 0 || isPerGroup(s.Key) || s.Key == "steps" || s.Key == "ppo.batch" {
			continue
		}
		value := all[first].settings[s.Key]
		r.settings[s.Key] = value
		differs := func(b *behaviour) bool { return b.settings[s.Key] != value }
		if slices.ContainsFunc(all, differs) && !r.isOverridden(s.Key) {
			differing = append(differing, s.Key+"="+config.Format(value))
		}
	}
	if differing != nil {
		r.noteKey("behaviors", "They differ in what a run has one of, so all get "+strings.Join(differing, ", ")+".")
	}
}

func (r *run) noteKey(key, text string) { r.note(&node{key: key}, text) }

// algo is the run's algorithm, once it has been chosen.
func (r *run) algo() string {
	return strings.ToLower(r.overrides.Word("algo", r.settings.Word("algo", ppo)))
}

// chooseAlgorithm replaces SAC where Surefoot's cannot do what that of ML-Agents can.
func (r *run) chooseAlgorithm() {
	wanted := r.members[0].algorithm()
	r.settings["algo"] = wanted
	if r.isOverridden("algo") {
		chosen := config.Config{Algo: r.algo()}
		if section := chosen.Algorithm().Section; section != wanted && (wanted != sac || section != "dqn") {
			r.noteKey("hyperparameters", fmt.Sprintf("They are for %s, so %s takes only the learning rate and its schedule.",
				wanted, r.algo()))
		}
		return
	}
	var discrete, continuous, memory bool
	for _, m := range r.members {
		for _, h := range m.spaces.Action {
			discrete, continuous = discrete || h.Kind != env.KindContinuous, continuous || h.Kind == env.KindContinuous
		}
	}
	for _, b := range append([]*behaviour{r.file.base}, r.file.behaviours...) {
		memory = memory || b.settings["net.memory"] != nil && !r.isOverridden("net.memory")
	}
	switch {
	case wanted != sac:
	case memory:
		r.replaceWithPPO("cannot train memory")
	case discrete && continuous:
		r.replaceWithPPO("has only continuous actions")
	case discrete:
		r.settings["algo"] = "dqn"
		r.noteKey("trainer_type", "Surefoot's SAC has only continuous actions, so DQN takes its place, "+
			"with the same hyperparameters.")
	}
}

func (r *run) replaceWithPPO(why string) {
	defaults := config.Defaults(ppo)
	r.settings["algo"] = ppo
	r.settings["max_grad_norm"], r.settings["noise.initial"] = defaults.MaxGradNorm, defaults.Noise.Initial
	r.noteKey("trainer_type", "Surefoot's SAC "+why+", so PPO takes its place. "+
		"Of the hyperparameters, it takes only the learning rate and its schedule.")
}

// addUp gives the run the steps and the batch of all its behaviours together.
func (r *run) addUp(seen bool) {
	var steps, batch int64
	var absent []string
	for _, m := range r.members {
		steps, batch = steps+m.steps, batch+m.batch
	}
	for _, b := range r.file.behaviours {
		if !slices.ContainsFunc(r.members, func(m member) bool { return m.behaviour == b }) {
			absent = append(absent, b.entry.key)
		}
	}
	for _, sum := range []struct {
		key, setting string
		total        int64
	}{{"max_steps", "steps", steps}, {"buffer_size", "ppo.batch", batch}} {
		r.set(nil, sum.setting, sum.total)
		if len(r.members) > 1 && sum.total > 0 && !r.isOverridden(sum.setting) {
			r.noteKey(sum.key, fmt.Sprintf("The %d behaviours share their sum, %s, by how often each decides (%s).",
				len(r.members), humanize.Comma(sum.total), sum.setting))
		}
	}
	if seen && absent != nil {
		r.noteKey("behaviors", fmt.Sprintf("The game began without %.200s. One that comes later is trained, "+
			"but adds nothing to the steps or the batch, and imitates nothing.", strings.Join(absent, " or ")))
	}
}

// scaleEntropy allows for ML-Agents taking the mean of the continuous actions' entropies, where Surefoot sums them.
func (r *run) scaleEntropy() {
	for _, m := range r.members {
		_, options, actions := m.spaces.Sizes()
		hasContinuous := slices.ContainsFunc(m.spaces.Action, func(h env.Head) bool {
			return h.Kind == env.KindContinuous && h.Size() > 1
		})
		switch key := "groups." + m.spaces.Name + ".ppo.entropy"; {
		case m.trainer == sac || r.isOverridden("ppo.entropy"):
		case options > 0 && hasContinuous:
			r.noteKey("beta", "With mixed actions, it weighs the sum of the continuous ones' entropies, and not their mean.")
		case options > 0 || actions < 2:
		case len(r.members) == 1 && len(r.file.behaviours) <= 1 && r.settings[key] == nil:
			r.settings["ppo.entropy"] = m.beta / float64(actions)
		case !strings.Contains(m.spaces.Name, "."):
			r.settings[key] = m.beta / float64(actions)
		}
	}
}

func (r *run) takeDemonstrations() {
	algorithm := (&config.Config{Algo: r.algo()}).Algorithm()
	for _, m := range r.members {
		own := "groups." + m.spaces.Name + ".from"
		startsFromRun := r.settings["from"] != nil || r.settings[own] != nil || r.isOverridden("from") || r.isOverridden(own)
		for _, path := range m.demonstrations {
			switch section := path.parent; {
			case startsFromRun:
				r.note(section, "Not used, since the policy starts from another run.")
			case !algorithm.Clones:
				r.note(section, "Not used, since only PPO can go on from imitation. For that, give --algo ppo.")
			default:
				r.note(section, "Only demo_path is used. The policy first imitates those demonstrations, "+
					"and PPO then improves it on the game's rewards.")
				r.addDemonstration(m.spaces.Name, r.file.locate(path.text))
			}
		}
	}
}

func (r *run) addDemonstration(group, path string) {
	if r.result.Demonstrations == nil {
		r.result.Demonstrations = map[string][]string{}
	}
	if known := r.result.Demonstrations[group]; !slices.Contains(known, path) {
		r.result.Demonstrations[group] = append(known, path)
	}
}

// locate takes a path from the file's folder if it is there, as in a TOML file. ML-Agents has only the current folder.
func (f *file) locate(path string) string {
	beside := filepath.Join(filepath.Dir(f.path), path)
	if _, err := os.Stat(beside); err == nil && !filepath.IsAbs(path) {
		return beside
	}
	return path
}
