package train

import (
	"github.com/surefoot-rl/surefoot/internal/algo"
	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/model/preprocess"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
	"github.com/surefoot-rl/surefoot/internal/store/recording"
)

// demonstrations turns one group's recorded lives into the experience that its policy would have had of them.
type demonstrations struct {
	recording *recording.Recording
	recorded  *schema.Schema
	policy    *model.Policy
}

// decisions lists the steps of a life at which the policy would decide, had it taken the recorded action at each.
func (d demonstrations) decisions(l recording.Life) (steps []int) {
	s, heads := d.recorded, d.recorded.Heads.Size()
	held, repeatsLeft := 0, 0
	for step := range l.Reward {
		if repeatsLeft > 0 && s.Forbidden(l.Action[held*heads:][:heads], l.Legal[step*s.MaskSize:][:s.MaskSize]) == "" {
			repeatsLeft--
			continue
		}
		held, repeatsLeft = step, d.policy.Design.Repeat-1
		steps = append(steps, step)
	}
	return steps
}

// steps counts the decisions in all the group's lives.
func (d demonstrations) steps() (steps int) {
	for _, l := range d.recording.Lives {
		if l.Group == d.recorded.Name {
			steps += len(d.decisions(l))
		}
	}
	return steps
}

// need is the memory that learning from them takes.
func (d demonstrations) need() algo.Need {
	shape := d.policy.Schema.Shape(d.policy.Design.Memory)
	// Numbers are held in the lives, in the table and on the device. Images are held once.
	need := algo.Need{
		Bytes: float64(d.steps()) * float64(4*3*(shape.Obs+shape.Memory)+shape.Image),
		What:  "recorded steps", Cure: "fewer episodes",
	}
	if shape.Image > 0 {
		need.Cure += ", a smaller image.size or image.stack, or image.grey"
	}
	return need
}

// prepare gives a segment for each life. Their images are apart from them, end to end.
func (d demonstrations) prepare() (lives []*trajectory.Segment, images []byte, err error) {
	images = make([]byte, 0, d.steps()*d.policy.Schema.Inputs.PixelBytes())
	for i, l := range d.recording.Lives {
		if l.Group != d.recorded.Name {
			continue
		}
		decisions := d.decisions(l)
		segment := d.choices(l, decisions)
		segment.Episode = i + 1
		if segment.Obs, images, err = d.observe(l, decisions, images); err != nil {
			return nil, nil, err
		}
		lives = append(lives, segment)
	}
	return lives, images, nil
}

// choices makes a segment with the masks and actions of some decisions. Cloning reads no reward.
func (d demonstrations) choices(l recording.Life, decisions []int) *trajectory.Segment {
	s, n := d.recorded, len(decisions)
	heads, words := s.Heads.Size(), s.Heads.MaskWords()
	segment := &trajectory.Segment{
		Mask: make([]uint32, n*words), Action: make([]float32, n*heads), Reward: make([]float32, n),
	}
	for row, step := range decisions {
		schema.PackMask(segment.Mask[row*words:][:words], l.Legal[step*s.MaskSize:][:s.MaskSize])
		s.FromWorld(segment.Action[row*heads:], l.Action[step*heads:])
	}
	return segment
}

// observe gives the numbers that the network reads at some decisions, and appends its images to the others.
func (d demonstrations) observe(l recording.Life, decisions []int, images []byte) ([]float32, []byte, error) {
	pipeline := d.policy.Pipeline
	if len(pipeline.Sources) == 0 && len(decisions) == len(l.Reward) {
		return l.Obs, images, nil
	}
	var numbers []float32
	var scratch preprocess.Scratch
	frames := make([]byte, pipeline.FrameBytes)
	err := l.EachObservation(d.recorded, func(step int, obs []float32) error {
		if len(decisions) == 0 || decisions[0] != step {
			pipeline.Skip(frames, obs, &scratch)
			return nil
		}
		decisions = decisions[1:]
		pipeline.Push(frames, obs, &scratch)
		numbers = append(numbers, pipeline.Rest(obs, &scratch)...)
		images = append(images, pipeline.Pixels(frames)...)
		return nil
	})
	return numbers, images, err
}
