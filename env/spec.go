package env

// Spec describes a world. Every copy of the world must give the same one.
type Spec struct {
	Groups []Group `json:"groups"`
	// LateGroups means that the world may declare more in play, by [Frame.Declare], so settings may name those too.
	LateGroups bool `json:"late_groups,omitempty"`
	// Teams names the teams that are known from the start. If there are two, they are the sides of a game, in this order.
	Teams []string `json:"teams,omitempty"`
	// LateTeams means that agents work together in teams which Teams does not list, so critics are to see team-mates.
	LateTeams bool `json:"late_teams,omitempty"`
	// State describes what [Frame.State] shows of the whole world. Only critics see it. It may hold no image.
	State []Field `json:"state,omitempty"`
	// MaxAgents, if not zero, promises that no step asks more agents than this to act.
	// It lets the trainer run worlds for many steps without pausing to count.
	MaxAgents int `json:"max_agents,omitempty"`
	// Alone declares that there is only ever one agent, as [OneAgent] does.
	Alone bool `json:"alone,omitempty"`
	// Endless declares that episodes are not meant to end.
	Endless bool `json:"endless,omitempty"`
	// Interval, if not zero, is the world's own time between decisions, in seconds. A policy
	// records it, and draws a warning where it differs.
	Interval float64 `json:"interval,omitempty"`
	// AtariFrameSkip, if not zero, says that the world is an Atari game which shows its screen as it is, and how many
	// of the emulator's frames a step takes. A new run then gets the standard preparation for those games.
	AtariFrameSkip int `json:"atari_frame_skip,omitempty"`
}

// DefaultGroup is the name of the group in a world that has only one.
const DefaultGroup = "default"

// Group is a kind of agent. Its observations are the fields' values end to end, and its
// actions the heads' values end to end.
type Group struct {
	Name        string  `json:"name"`
	Observation []Field `json:"observation"`
	Action      []Head  `json:"action"`
	// Ignored names the inputs that the world gives without declaring them, and that no policy reads.
	Ignored []string `json:"ignored,omitempty"`
	// Protocol names the protocol in which a game described the group, if that decides how the game reads an export.
	Protocol string `json:"protocol,omitempty"`
}

// Kind is what the values of a field or a head mean.
type Kind string

// The kinds of field, then the kinds of head.
const (
	KindFloats     Kind = "floats"     // real numbers
	KindCategories Kind = "categories" // whole numbers from Low to High, seen one-hot
	KindImage      Kind = "image"      // bytes; see [Image]
	KindSet        Kind = "set"        // up to Shape[0] elements, in any order
	KindOptional   Kind = "optional"   // one element, or none

	KindDiscrete   Kind = "discrete"   // whole numbers from Low to High; one mask entry for each choice
	KindBinary     Kind = "binary"     // 0 or 1; two mask entries for each, off then on
	KindContinuous Kind = "continuous" // real numbers from Low to High; no mask
)

// Field is a named part of an observation.
type Field struct {
	Name string `json:"name"`
	Kind Kind   `json:"kind"`
	// Shape lists the axes. With none, the field is one number.
	Shape []int `json:"shape,omitempty"`
	// Low and High each hold one bound for all values, or one for each. Floats may have none.
	Low  []float32 `json:"low,omitempty"`
	High []float32 `json:"high,omitempty"`
	// Scale, if not zero, divides floats while they are not normalised.
	Scale float32 `json:"scale,omitempty"`
	// Clamp, for categories, makes a number above High count as High.
	Clamp bool `json:"clamp,omitempty"`
	// Text means that the floats stand for a text, as [EncodeText] gives them.
	Text bool `json:"text,omitempty"`
	// ChannelsFirst, for an image, means that its axes are channels, height, width. Otherwise the channels are last.
	// An image may also have no axis of channels, or a fourth axis before the rest, of frames that the world stacks.
	ChannelsFirst bool `json:"channels_first,omitempty"`
	// Element is the fields, floats or categories, in each element of a set or an optional.
	Element []Field `json:"element,omitempty"`
	// CriticOnly keeps the field from the policy, so a game need not supply it to a trained one. See [Field.ForCritic].
	CriticOnly bool `json:"critic_only,omitempty"`
}

// Head is a named part of an action. Its members mean what a [Field]'s do.
type Head struct {
	Name  string    `json:"name"`
	Kind  Kind      `json:"kind"`
	Shape []int     `json:"shape,omitempty"`
	Low   []float32 `json:"low,omitempty"`
	High  []float32 `json:"high,omitempty"`
}

// Floats is a field of real numbers, in any units.
func Floats(name string, shape ...int) Field {
	return Field{Name: name, Kind: KindFloats, Shape: shape}
}

// Categories is a field whose values are each a whole number from 0 to classes-1.
func Categories(name string, classes int, shape ...int) Field {
	return Field{Name: name, Kind: KindCategories, Shape: shape}.Within(0, float32(classes-1))
}

// Within returns the field with the same bounds on every value.
func (f Field) Within(low, high float32) Field {
	f.Low, f.High = []float32{low}, []float32{high}
	return f
}

// ForCritic returns the field as one for the critic alone: a privileged input, which only training has.
func (f Field) ForCritic() Field {
	f.CriticOnly = true
	return f
}

// Discrete is a head whose values are each a choice from 0 to choices-1.
func Discrete(name string, choices int, shape ...int) Head {
	return Head{Name: name, Kind: KindDiscrete, Shape: shape, Low: []float32{0}, High: []float32{float32(choices - 1)}}
}

// Binary is a head of buttons, each pressed (1) or not (0).
func Binary(name string, shape ...int) Head {
	return Head{Name: name, Kind: KindBinary, Shape: shape}
}

// Continuous is a head of real numbers. The world never gets one outside the bounds.
func Continuous(name string, low, high float32, shape ...int) Head {
	return Head{Name: name, Kind: KindContinuous, Shape: shape, Low: []float32{low}, High: []float32{high}}
}

// Size is the number of values in the field.
func (f Field) Size() int {
	if f.HasElements() {
		return 1 + f.Most()*f.ElementSize()
	}
	if f.Kind == KindImage {
		return (product(f.Shape) + 3) / 4
	}
	return product(f.Shape)
}

// Size is the number of values in the head.
func (h Head) Size() int { return product(h.Shape) }

// Bounds gives the least and the greatest that value i may be. It is for a field that has bounds.
func (f Field) Bounds(i int) (low, high float32) { return pick(f.Low, i), pick(f.High, i) }

// Bounds gives the least and the greatest that value i may be.
func (h Head) Bounds(i int) (low, high float32) {
	if h.Kind == KindBinary {
		return 0, 1
	}
	return pick(h.Low, i), pick(h.High, i)
}

// Sizes gives the lengths of the group's observations, masks and actions.
func (g Group) Sizes() (obs, mask, action int) {
	for _, h := range g.Action {
		action += h.Size()
		if h.Kind == KindContinuous {
			continue
		}
		for i := range h.Size() {
			low, high := h.Bounds(i)
			mask += int(high-low) + 1
		}
	}
	return sizeOf(g.Observation), mask, action
}

func sizeOf(fields []Field) (size int) {
	for _, f := range fields {
		size += f.Size()
	}
	return size
}

func pick(bounds []float32, i int) float32 { return bounds[min(i, len(bounds)-1)] }

func product(shape []int) int {
	n := 1
	for _, axis := range shape {
		n *= axis
	}
	return n
}
