package train

import (
	"math/bits"

	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
	"github.com/surefoot-rl/surefoot/internal/rollout"
)

// noteMasks records in a role's policy that it needs a mask, once one has forbidden it anything.
// The policy has learned nothing about an action that it was never free to take.
func noteMasks(role *rollout.Controller, stretches []*trajectory.Segment) {
	words, options := role.Schema.Heads.MaskWords(), role.Schema.MaskSize
	for _, s := range stretches {
		if role.Policy.Design.Masked || words == 0 {
			return
		}
		allowed := 0
		for _, word := range s.Mask[:s.Len()*words] {
			allowed += bits.OnesCount32(word)
		}
		role.Policy.Design.Masked = allowed < s.Len()*options
	}
}
