// Package mlagents knows the formats of Unity ML-Agents: its messages, and how its sensors and actions become a group.
package mlagents

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/surefoot-rl/surefoot/env"
)

// This file is the whole mapping from a behaviour to a group. An export inverts it from the policy file alone.
//
// The group has the behaviour's name, without "?team=N". Field i is sensor i, which a model reads as obs_i:
//
//	Sensor                    Field                                   obs_i, after the batch
//	rank 3, sent as PNG       image [H, W, C] of bytes                [C, H, W], the bytes over 255
//	rank 3, sent as floats    floats [C, H, W]                        [C, H, W]
//	a buffer, [most, size]    set of up to most, each floats [size]   [most, size]; a row of only zeros is absent
//	any other                 floats of its shape                     the same shape
//
// That holds for both generations of the package, whichever order they send the axes in. A goal sensor is like any
// other. A sensor that critic.fields keeps from the policy is no field of it, and is named in the group's Ignored.
//
// The continuous actions, if there are any, are the first head, from -1 to 1. Then each branch is a discrete head.

// Protocol is the env.Group.Protocol of a behaviour.
const Protocol = "mlagents"

// Sensor describes one of an agent's observations.
type Sensor struct {
	Name string
	// Shape is [C, H, W] for rank 3.
	Shape []int
	// PNG means that it is sent compressed, and Buffer that its first axis has a variable size.
	PNG, Buffer bool
}

// ActionSpec gives a behaviour's number of continuous actions, and the size of each of its branches.
type ActionSpec struct {
	Continuous int
	Branches   []int
}

func (a ActionSpec) options() (total int64) {
	for _, size := range a.Branches {
		total += int64(size)
	}
	return total
}

// minGridSide is the least height and width of floats that a convolution reads.
const minGridSide = 5

// Group describes a behaviour. The result has yet to be validated.
func Group(behaviour string, sensors []Sensor, actions ActionSpec) env.Group {
	g := env.Group{Name: behaviour, Protocol: Protocol}
	for i, name := range fieldNames(sensors) {
		g.Observation = append(g.Observation, sensors[i].field(name))
	}
	if actions.Continuous != 0 {
		g.Action = append(g.Action, env.Continuous("continuous", -1, 1, actions.Continuous))
	}
	for i, size := range actions.Branches {
		g.Action = append(g.Action, env.Discrete(fmt.Sprint("branch_", i), size))
	}
	return g
}

func (s Sensor) field(name string) env.Field {
	shape := slices.Clone(s.Shape)
	switch {
	case len(shape) == 3 && s.PNG:
		return env.Image(name, shape[1], shape[2], shape[0])
	case len(shape) == 3 && min(shape[1], shape[2]) >= minGridSide:
		return env.Floats(name, shape...).Within(0, 1) // these bounds make it a grid
	case len(shape) == 2 && s.Buffer:
		return env.Set(name, shape[0], env.Floats("values", shape[1]))
	}
	return env.Floats(name, shape...)
}

var (
	usableName = regexp.MustCompile(`^[\pL\pN][\pL\pN _.()-]{0,99}$`)
	// Unity puts this sensor's size in its name. Without it, the field keeps its name when an observation is added.
	sizedName = regexp.MustCompile(`^(VectorSensor)_size\d+$`)
)

// fieldNames gives the sensors' own names. If any is unusable or repeated, all are named by their positions.
func fieldNames(sensors []Sensor) []string {
	names, taken := make([]string, len(sensors)), map[string]bool{}
	for i, s := range sensors {
		names[i] = sizedName.ReplaceAllString(s.Name, "$1")
		if !usableName.MatchString(names[i]) || taken[names[i]] {
			for i := range names {
				names[i] = "obs_" + strconv.Itoa(i)
			}
			break
		}
		taken[names[i]] = true
	}
	return names
}
