package schema

import "github.com/surefoot-rl/surefoot/internal/core/trajectory"

// Shape gives the sizes of the group's experience, for a policy with a recurrent state of this size.
func (s *Schema) Shape(memory int) trajectory.Shape {
	return trajectory.Shape{
		Obs: s.Inputs.Size, Image: s.Inputs.PixelBytes(), Mask: s.Heads.MaskWords(), Memory: memory, Action: s.Heads.Size(),
	}
}
