package game

import (
	"fmt"
	"math"
	"strings"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
)

// sight is an observation and a mask as they came. With no mask, everything is legal.
type sight struct{ obs, mask []byte }

func cutSight(r []byte) (sight, error) {
	size := 4 * int64(little.Uint32(r))
	r = r[4:]
	if size > int64(len(r)) {
		return sight{}, malformedf("an observation is too short: it has %d bytes, for %d values", len(r), size/4)
	}
	return sight{r[:size], r[size:]}, nil
}

// copyTo reports whether the sight had the sizes of its group.
func (s sight) copyTo(obs []float32, legal []bool) bool {
	if len(s.obs) != 4*len(obs) || len(s.mask) > 0 && len(s.mask) != len(legal) {
		return false
	}
	for i := range obs {
		obs[i] = math.Float32frombits(little.Uint32(s.obs[4*i:]))
	}
	for i, allowed := range s.mask {
		legal[i] = allowed != 0
	}
	return true
}

// misfit explains a sight that does not have the sizes of its group.
func (s sight) misfit(g env.Group, what string) *finding.Finding {
	obs, mask, _ := g.Sizes()
	if len(s.obs) == 4*obs {
		return finding.New(finding.Fault, "mask.shape", fmt.Sprintf("the mask has %d entries, and group %s needs %d", len(s.mask), g.Name, mask),
			"A mask has one for each choice of each discrete head, and two for each button.")
	}
	var fields []string
	for _, f := range g.Observation {
		fields = append(fields, fmt.Sprintf("%s (%d)", f.Name, f.Size()))
	}
	fault := finding.New(finding.Fault, "obs.shape", fmt.Sprintf("the %s has %d values, and group %s has %d", what, len(s.obs)/4, g.Name, obs),
		"Its fields are "+strings.Join(fields, ", ")+".")
	if len(s.obs) == 0 && what != "observation" {
		return fault.With("A truncated life needs its final observation. With none to give, end it as dropped.")
	}
	return fault
}
