package godot

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/host/launcher"
	"github.com/surefoot-rl/surefoot/internal/lib/godotplugin"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
)

const maxAgents = 1 << 16

// spaces describes a game. groups is sorted by name, and agents has each agent's group, in the order of the game's
// arrays.
type spaces struct {
	groups []env.Group
	agents []env.Group
}

// unsupportedError is the error for a game that speaks the protocol, but cannot be trained as it is.
type unsupportedError struct{ error }

func isUnsupported(err error) bool {
	_, ok := errors.AsType[unsupportedError](err)
	return ok
}

// imageChoice says whether a group's camera is described as an image, and not as real numbers.
type imageChoice func(group, key string) bool

func noImages(_, _ string) bool { return false }

func readSpaces(info description, isImage imageChoice) (*spaces, error) {
	if info.Observations == nil || info.Actions == nil {
		return nil, launcher.Malformedf("its env_info message lacks observation_space or action_space")
	}
	c, err := buildSpaces(info, isImage)
	if err != nil {
		return nil, unsupportedError{err}
	}
	return c, nil
}

func buildSpaces(info description, isImage imageChoice) (*spaces, error) {
	agents, ok := whole(info.Agents, maxAgents)
	if !ok {
		return nil, fmt.Errorf("it has %v agents; it needs from 1 to %d nodes in the group AGENT", info.Agents, maxAgents)
	}
	protocol := godotplugin.NamedPolicies
	if info.Policies == nil {
		protocol = godotplugin.OneSpace
		info.Policies = slices.Repeat([]string{godotplugin.SharedPolicy}, agents)
	}
	observations := perAgent(info.Observations, agents)
	actions := perAgent(info.Actions, agents)
	if len(observations) != agents || len(actions) != agents || len(info.Policies) != agents {
		return nil, fmt.Errorf("it has %d agents, with %d observation spaces, %d action spaces and %d policy names",
			agents, len(observations), len(actions), len(info.Policies))
	}
	alone := !slices.ContainsFunc(info.Policies, func(name string) bool { return name != godotplugin.SharedPolicy })
	c, firstOf := &spaces{}, map[string]int{}
	for i, name := range info.Policies {
		first, seen := firstOf[name]
		if seen && bytes.Equal(observations[i], observations[first]) && bytes.Equal(actions[i], actions[first]) {
			c.agents = append(c.agents, c.agents[first])
			continue
		}
		group := name
		if alone {
			group = env.DefaultGroup
		}
		g, err := readGroup(group, observations[i], actions[i], isImage)
		g.Protocol = protocol
		switch {
		case err != nil:
			return nil, fmt.Errorf("agent %d: %w", i, err)
		case !seen:
			firstOf[name] = i
			c.groups = append(c.groups, g)
		case !reflect.DeepEqual(g, c.agents[first]):
			return nil, fmt.Errorf("agents %d and %d share the policy_name %q, but not their spaces; "+
				"give each kind of agent its own\n%s",
				first, i, name, strings.Join(schema.New(c.agents[first]).Differences(g), "\n"))
		}
		c.agents = append(c.agents, g)
	}
	slices.SortFunc(c.groups, func(a, b env.Group) int { return strings.Compare(a.Name, b.Name) })
	return c, nil
}

func (c *spaces) hasCamera() bool {
	return slices.ContainsFunc(c.groups, func(g env.Group) bool { return slices.ContainsFunc(g.Observation, isCamera) })
}

// differences says why a game cannot join a run that has these groups, or gives nil.
func (c *spaces) differences(groups []env.Group) error {
	var lines []string
	for _, g := range c.groups {
		i := slices.IndexFunc(groups, func(known env.Group) bool { return known.Name == g.Name })
		if i < 0 {
			lines = append(lines, fmt.Sprintf("policy %s is new", g.Name))
			continue
		}
		lines = append(lines, schema.New(groups[i]).Differences(g)...)
	}
	if lines == nil {
		return nil
	}
	return unsupportedError{errors.New("its spaces differ from the run's\n" + strings.Join(lines, "\n"))}
}

// perAgent reads an array of spaces, or the one for all that older plugins send.
func perAgent(raw json.RawMessage, agents int) (spaces []json.RawMessage) {
	if json.Unmarshal(raw, &spaces) != nil {
		return slices.Repeat([]json.RawMessage{raw}, agents)
	}
	return spaces
}

// space is one entry of an observation space or an action space.
type space struct {
	Space      string
	ActionType string `json:"action_type"`
	CriticOnly bool   `json:"critic_only"`
	Size       value
	Low, High  value
}

func readGroup(name string, observation, action json.RawMessage, isImage imageChoice) (env.Group, error) {
	g := env.Group{Name: name}
	err := eachEntry("get_obs_space", observation, func(key string, s space) error {
		f, err := s.field(key, isImage(name, key))
		f.CriticOnly = s.CriticOnly
		g.Observation = append(g.Observation, f)
		return err
	})
	if err != nil {
		return g, err
	}
	err = eachEntry("get_action_space", action, func(key string, s space) error {
		h, err := s.head(key)
		g.Action = append(g.Action, h)
		return err
	})
	if err != nil {
		return g, err
	}
	return g, env.Spec{Groups: []env.Group{g}}.Validate()
}

// eachEntry keeps the order of the keys, on which a Godot export depends.
func eachEntry(method string, raw json.RawMessage, visit func(key string, s space) error) error {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	if opening, _ := decoder.Token(); opening != json.Delim('{') {
		return fmt.Errorf("%s() gave %.60s, which is not a dictionary", method, raw)
	}
	for decoder.More() {
		key, _ := decoder.Token()
		var s space
		if err := decoder.Decode(&s); err != nil {
			return fmt.Errorf("%s(): %q must be a dictionary, with a size and a kind", method, key)
		}
		if err := visit(fmt.Sprint(key), s); err != nil {
			return fmt.Errorf("%s(): %q: %w", method, key, err)
		}
	}
	return nil
}

func (s space) field(name string, isImage bool) (env.Field, error) {
	shape, err := s.shape()
	switch {
	case err != nil:
		return env.Field{}, err
	case s.Space == "discrete" && len(shape) == 1:
		return env.Categories(name, shape[0]), nil
	case s.Space != "box":
		return env.Field{}, fmt.Errorf(`its space is %q and its size %v; want "box", or "discrete" with one size`,
			s.Space, shape)
	}
	if isImage {
		return cameraImage(name, shape), nil
	} else if godotplugin.IsCamera(name, shape) {
		shape = cameraShape(shape)
	}
	f := env.Floats(name, shape...)
	if s.Low.kind() != "null" && s.High.kind() != "null" { // the plugin's default of -1 to 1 is seldom meant
		var lowErr, highErr error
		f.Low, lowErr = appendNumbers([]float32(nil), s.Low)
		f.High, highErr = appendNumbers([]float32(nil), s.High)
		if errors.Join(lowErr, highErr) != nil {
			return f, errors.New("its low and high must be numbers")
		}
	}
	return f, nil
}

func (s space) head(name string) (env.Head, error) {
	shape, err := s.shape()
	switch {
	case err != nil:
		return env.Head{}, err
	case len(shape) != 1:
		return env.Head{}, fmt.Errorf("its size is %v; want one number", shape)
	case s.ActionType == "discrete":
		return env.Discrete(name, shape[0]), nil
	case s.ActionType == "continuous":
		return env.Continuous(name, -1, 1, shape[0]), nil
	}
	return env.Head{}, fmt.Errorf(`its action_type is %q; want "continuous" or "discrete"`, s.ActionType)
}

func (s space) shape() (shape []int, _ error) {
	sizes, err := appendNumbers([]float32(nil), s.Size)
	for _, size := range sizes {
		if axis, ok := whole(float64(size), 1<<24); ok {
			shape = append(shape, axis)
		}
	}
	if err != nil || len(shape) == 0 || len(shape) != len(sizes) {
		return nil, fmt.Errorf("its size is %s; want whole numbers from 1 to %d", show(s.Size), 1<<24)
	}
	return shape, nil
}

// whole takes a count, which Godot may write as 3.0.
func whole(v float64, limit int) (int, bool) {
	return int(v), v == math.Trunc(v) && v >= 1 && v <= float64(limit)
}
