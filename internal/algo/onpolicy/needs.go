package onpolicy

import "github.com/surefoot-rl/surefoot/internal/algo"

// Needs is the memory that an algorithm will take, given its kind of policy, its section, and two settings from that.
func Needs(setup algo.Setup, kind, section string, batch, minibatch int) ([]algo.Need, error) {
	c, sizes := setup.Config, setup.RowSizes()
	steps := min(int64(batch), c.Steps)
	needs, err := setup.NetworkNeeds(kind, section+".minibatch", int(min(int64(minibatch), steps)))
	// A step is held as it was collected, in the batch's table, and on the device. The CPU reads the table's images.
	stepBytes := 3*4*(sizes.Obs+sizes.Action+c.Net.Memory+4) + 2*sizes.Pixels
	if c.Overlap { // the next batch is collected meanwhile
		stepBytes += 4*(sizes.Obs+sizes.Action+c.Net.Memory+4) + sizes.Pixels
	}
	table := algo.NeedOf("the batch", section+".batch", steps, float64(stepBytes))
	table.Shared = true
	return append(needs, table), err
}
