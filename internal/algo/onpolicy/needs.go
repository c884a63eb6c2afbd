package onpolicy

import "github.com/surefoot-rl/surefoot/internal/algo"

// Needs is the memory that an algorithm will take, whose networks are so many times the policy's size.
func Needs(setup algo.Setup, section string, batch int, networks float64) ([]algo.Need, error) {
	c := setup.Config
	weights, err := setup.NetworkNeed(networks)
	obs, _, action := setup.Group.Sizes()
	// A step is held as it was collected, in the batch's table, and on the device.
	step := 3 * 4 * float64(obs+action+c.Net.Memory+4)
	steps := float64(min(int64(batch), c.Steps))
	return []algo.Need{
		weights, {Bytes: step * steps, What: "the batch", Cure: "a smaller " + section + ".batch", Shared: true},
	}, err
}
