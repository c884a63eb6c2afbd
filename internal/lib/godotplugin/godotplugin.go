// Package godotplugin knows how the versions of the Godot RL Agents plugin run an exported policy, and
// finds out which of them a game has. Every project keeps its own copy, and most copies are old.
package godotplugin

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// The forms of the plugin's env_info message, as env.Group.Protocol records them.
const (
	// OneSpace has the same spaces for all agents.
	OneSpace = "godot-rl-agents/one-space"
	// NamedPolicies has spaces and a policy name for each agent. It came in the same commit as reading logits.
	NamedPolicies = "godot-rl-agents/named-policies"
)

const (
	// SharedPolicy is an AIController's default policy_name.
	SharedPolicy = "shared_policy"
	// TicksPerSecond is the physics ticks in a second of game time, which the Sync node sets whatever its speedup.
	TicksPerSecond = 60
	// DefaultActionRepeat is the ticks between decisions, unless the Sync node is told otherwise.
	DefaultActionRepeat = 8
	// MaskKey is the key of get_obs() that Surefoot takes as an action mask, unless the game declares it.
	MaskKey = "action_mask"
)

// Decoder is a way in which the plugin takes actions from a graph's output.
type Decoder struct {
	// Logits means that a discrete head takes its largest output, though some versions pass over
	// those that are not above 0. Unless all heads are continuous, as many outputs are skipped after
	// a continuous head as it has. Without Logits, a discrete head rounds its first output.
	Logits bool
	// TwoOptions means that this first output can give only 0 or 1, since it is clamped.
	TwoOptions bool
	// Packed means that a discrete head has one output, and not one for each option.
	Packed bool
}

var (
	logits   = Decoder{Logits: true}
	rounding = Decoder{TwoOptions: true}
)

// Released lists the decoders of the plugin's main branch, newest first.
var Released = []Decoder{logits, rounding}

// Version is what is known of a game's copy of the plugin.
type Version struct {
	// Name is for a message.
	Name string
	// Certain means that the copy's source was read.
	Certain bool
	// Decoders lists each decoder that this copy may have.
	Decoders []Decoder
	// FeedsEveryKey means that it surely gives the graph all of get_obs(), and not just the key "obs".
	FeedsEveryKey bool
	// MaySort means that it may have told the trainer of the heads in the order of their names.
	// It reads a graph in the order in which they are declared.
	MaySort bool

	scripts []string
}

// change is a feature of the plugin. A copy from between the two dates may or may not have it.
type change struct{ committed, merged string }

var (
	keptOrder    = change{"2023-12-01", "2023-12-04"}
	readLogits   = change{"2024-04-05", "2024-05-15"}
	fedEveryKey  = change{"2025-04-07", "2025-05-06"}
	firstRelease = "2023-04-18"
)

// Current is the date from which the plugin can run every graph that any version can.
var Current = fedEveryKey.merged

// Named finds the version that a user names: by a date, a project's folder or an exported build.
func Named(name string) (Version, error) {
	if _, err := time.Parse(time.DateOnly, name); err == nil {
		return ofDate(name)
	}
	scripts, err := readScripts(name)
	if err != nil {
		return Version{}, fmt.Errorf("cannot read the plugin in %s: %w", name, err)
	}
	v, err := ofSource(name, scripts)
	if err == nil && v.Decoders == nil {
		err = fmt.Errorf("%s has no copy of the plugin that can run a graph", name)
	}
	return v, err
}

// OfGame finds the version in the game that was trained. The path is empty for one that was played
// from the editor. Where the source cannot be read, the game's protocol is all that there is to go by.
func OfGame(path, protocol string) (Version, error) {
	var scripts []string
	if path != "" {
		scripts, _ = readScripts(path) // it may have been moved, or have compiled scripts
	}
	v, err := ofSource(path, scripts)
	if err != nil || v.Decoders != nil {
		return v, err
	}
	v = Version{Name: "a plugin of unknown age", Decoders: Released, MaySort: true, scripts: scripts}
	switch {
	case protocol == NamedPolicies:
		v.Name = "the plugin that it was trained with, which is from May 2024 or later"
		v.Decoders, v.MaySort = []Decoder{logits}, false
	case protocol == OneSpace && scripts == nil:
		v.Name, v.Decoders = "the plugin that it was trained with, which is from before May 2024", []Decoder{rounding}
	}
	return v, nil
}

func ofDate(date string) (Version, error) {
	v := Version{Name: "the plugin of " + date}
	v.FeedsEveryKey, v.MaySort = date >= fedEveryKey.merged, date < keptOrder.merged
	if date < firstRelease {
		return v, fmt.Errorf("the plugin could not run a graph before %s", firstRelease)
	}
	if date >= readLogits.committed {
		v.Decoders = append(v.Decoders, logits)
	}
	if date < readLogits.merged {
		v.Decoders = append(v.Decoders, rounding)
	}
	return v, nil
}

// These patterns tell the versions of sync.gd apart, once comments and spaces are removed.
var (
	feedsOneKey  = regexp.MustCompile(`run_inference\([^,]*(\["obs"\]|\.obs),`)
	sendsInOrder = regexp.MustCompile(`JSON\.stringify\(dict,"",false`)
	stepsByOne   = regexp.MustCompile(`index\+=1`)
	clampsAll    = regexp.MustCompile(`clamp_array\(action\["output"\]`)
)

// ofSource gives a version with no decoders if none of the scripts runs a graph.
func ofSource(path string, scripts []string) (Version, error) {
	v := Version{Name: "the plugin in " + path, Certain: true, FeedsEveryKey: true, scripts: scripts}
	for _, script := range scripts {
		body := function(script, "_extract_action_dict")
		if body == "" {
			continue
		}
		code := bare(script)
		d := Decoder{Packed: stepsByOne.MatchString(body)}
		switch {
		case strings.Contains(body, "largest_logit"):
			d = logits
		case strings.Contains(body, "round(action_array[index])"):
			d.TwoOptions = clampsAll.MatchString(code)
		case strings.Contains(body, "int(action>0)"):
			d.TwoOptions = true
		default:
			return v, fmt.Errorf("%s reads a graph's outputs in a way of its own, in _extract_action_dict()", v.Name)
		}
		if !slices.Contains(v.Decoders, d) {
			v.Decoders = append(v.Decoders, d)
		}
		v.FeedsEveryKey = v.FeedsEveryKey && !feedsOneKey.MatchString(code)
		v.MaySort = v.MaySort || !sendsInOrder.MatchString(code)
	}
	return v, nil
}

// DeclaredOrder gives the heads in the order in which the game's get_action_space() names them.
// It gives nil unless there is such a function with all the names, and all that have them agree.
func (v Version) DeclaredOrder(heads []string) (order []string) {
	for _, script := range v.scripts {
		body := function(script, "get_action_space")
		offsets := map[string]int{}
		for _, name := range heads {
			quoted := regexp.QuoteMeta(bare(name))
			key := regexp.MustCompile(`["']` + quoted + `["'](:|\]=)\{|[{,]` + quoted + `=\{`)
			if found := key.FindAllStringIndex(body, -1); len(found) == 1 {
				offsets[name] = found[0][0]
			}
		}
		if len(offsets) < len(heads) {
			continue
		}
		own := slices.SortedFunc(slices.Values(heads), func(a, b string) int { return offsets[a] - offsets[b] })
		if order != nil && !slices.Equal(order, own) {
			return nil
		}
		order = own
	}
	return order
}

// IsCamera says whether an observation is an image, which the plugin sends as text.
func IsCamera(key string, shape []int) bool { return strings.Contains(key, "2d") && len(shape) == 3 }
