package game

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/host/launcher"
)

// observation is an agent's values and action mask, still encoded. An empty mask allows every action.
type observation struct{ obs, mask []byte }

func cutObservation(r []byte) (observation, error) {
	size := 4 * int64(little.Uint32(r))
	r = r[4:]
	if size > int64(len(r)) {
		return observation{}, launcher.Malformedf("an observation is too short: it has %d bytes, for %d values",
			len(r), size/4)
	}
	return observation{r[:size], r[size:]}, nil
}

// copyTo decodes the observation, and reports whether it had the sizes of its group, which has these fields.
func (o observation) copyTo(fields []env.Field, obs []float32, legal []bool) bool {
	if len(o.obs) != 4*len(obs) || len(o.mask) > 0 && len(o.mask) != len(legal) {
		return false
	}
	at := 0
	for i := range fields {
		f := &fields[i]
		values := obs[at : at+f.Size()]
		if f.Kind == env.KindImage { // its padding is left at zero, whatever the game sent
			copy(f.Pixels(values), o.obs[4*at:])
		} else {
			decodeFloats(values, o.obs[4*at:])
		}
		at += len(values)
	}
	for i, allowed := range o.mask {
		legal[i] = allowed != 0
	}
	return true
}

func decodeFloats(values []float32, encoded []byte) {
	for i := range values {
		values[i] = math.Float32frombits(little.Uint32(encoded[4*i:]))
	}
}

// shapeFault describes an observation that does not have the sizes of its group.
func (o observation) shapeFault(g env.Group, what string) *finding.Finding {
	obs, mask, _ := g.Sizes()
	if len(o.obs) == 4*obs {
		return finding.New(finding.Fault, "mask.shape",
			fmt.Sprintf("the mask has %d entries, and group %s needs %d", len(o.mask), g.Name, mask),
			"A mask has one entry for each choice of each discrete head, and two for each button.")
	}
	fault := finding.New(finding.Fault, "obs.shape",
		fmt.Sprintf("the %s has %d values, and group %s has %d", what, len(o.obs)/4, g.Name, obs),
		listFields(g.Observation))
	if slices.ContainsFunc(g.Observation, func(f env.Field) bool { return f.Kind == env.KindImage }) {
		fault = fault.With("An image counts as one value for every four bytes, as SUREFOOT_IMAGE_SIZE gives.")
	}
	if len(o.obs) == 0 && what != "observation" {
		return fault.With("A truncated life needs its final observation. With none to give, end it as dropped.")
	}
	return fault
}

func listFields(fields []env.Field) string {
	var sizes []string
	for _, f := range fields {
		sizes = append(sizes, fmt.Sprintf("%s (%d)", f.Name, f.Size()))
	}
	return "Its fields are " + strings.Join(sizes, ", ") + "."
}
