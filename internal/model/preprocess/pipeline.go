package preprocess

import (
	"slices"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
)

// Pipeline prepares a group's observations. It never changes, so threads may share it.
//
// Each agent has its own frames, which are zeros at its birth. They begin with the images that the network reads.
type Pipeline struct {
	// Schema is what the network reads: the other fields, and the images. Its World is what the world gives.
	Schema  *schema.Schema
	Sources []Source
	// FrameBytes is the length of an agent's frames. It is a multiple of 4.
	FrameBytes int

	pixelBytes int
	rest       []schema.Span // the other fields' places in the world's observation
}

// Source is a field that is read as an image.
type Source struct {
	Image
	// Of is the field, and At its place in the world's observation.
	Of     env.Field
	At     int
	Axes   Axes
	Planes []Plane
	// To is the image's place in an agent's frames.
	To compute.Image

	previous int // where the frames hold the observation before, for Deflicker
	resizer  *resizer
	alone    *schema.Schema // of the field by itself, if it holds numbers
}

// Scratch is one thread's room to work in.
type Scratch struct {
	rest         []float32
	bytes, plane []byte
	sums         []uint64
}

// New makes the pipeline for images that have passed [Check]. With none, it leaves observations as they are.
func New(g env.Group, images []Image) *Pipeline {
	world := schema.New(g)
	if len(images) == 0 {
		return &Pipeline{Schema: world}
	}
	p := &Pipeline{Schema: schema.New(Rest(g, images))}
	p.Schema.World = world
	p.Schema.Inputs.Images = Layout(g, images)
	p.pixelBytes = p.Schema.Inputs.PixelBytes()
	p.FrameBytes = p.pixelBytes
	at := 0
	for i, f := range world.Observation {
		if next := len(p.Sources); next < len(images) && images[next].Field == i {
			p.addSource(images[next], f, at)
		} else {
			p.rest = append(p.rest, schema.Span{First: at, End: at + f.Size()})
		}
		at += f.Size()
	}
	p.FrameBytes = (p.FrameBytes + 3) &^ 3
	return p
}

func (p *Pipeline) addSource(im Image, f env.Field, at int) {
	s := Source{
		Image: im, Of: f, At: at, Axes: AxesOf(f.Shape, im.ChannelsFirst), Planes: im.Planes(f),
		To: p.Schema.Inputs.Images[len(p.Sources)], previous: p.FrameBytes,
	}
	if im.Height != s.Axes.Height || im.Width != s.Axes.Width {
		s.resizer = newResizer(s.Axes.Height, s.Axes.Width, im.Height, im.Width)
	}
	if f.Kind != env.KindImage {
		s.alone = schema.New(env.Group{Observation: []env.Field{f}})
	}
	if im.Deflicker {
		p.FrameBytes += s.frameSize()
	}
	p.Sources = append(p.Sources, s)
}

// frameSize is the bytes that one observation gives.
func (s *Source) frameSize() int { return s.To.Size() / s.Stack }

// Unusable is [schema.Schema.Unusable] for the fields that are read as images, in the world's observation.
func (p *Pipeline) Unusable(obs []float32) int {
	for i := range p.Sources {
		if s := &p.Sources[i]; s.alone != nil {
			if j := s.alone.Unusable(obs[s.At:][:s.Of.Size()]); j >= 0 {
				return s.At + j
			}
		}
	}
	return -1
}

// Rest gives the other fields of the world's observation. They are valid until the scratch is used for that again.
func (p *Pipeline) Rest(obs []float32, scratch *Scratch) []float32 {
	if len(p.Sources) == 0 {
		return obs
	}
	scratch.rest = scratch.rest[:0]
	for _, span := range p.rest {
		scratch.rest = append(scratch.rest, obs[span.First:span.End]...)
	}
	return scratch.rest
}

// Pixels is the part of an agent's frames that the network reads.
func (p *Pipeline) Pixels(frames []byte) []byte { return frames[:p.pixelBytes] }

// Push adds to an agent's frames an observation that it is to decide on. That must be clamped, and usable.
func (p *Pipeline) Push(frames []byte, obs []float32, scratch *Scratch) {
	for i := range p.Sources {
		s := &p.Sources[i]
		stack := frames[s.To.At:][:s.To.Size()]
		newest := stack[copy(stack, stack[s.frameSize():]):]
		s.prepare(newest, obs, scratch)
		if !s.Deflicker {
			continue
		}
		previous := frames[s.previous:][:len(newest)]
		for j, now := range newest {
			newest[j], previous[j] = max(now, previous[j]), now
		}
	}
}

// Skip is Push for an observation at which the agent only repeats its action.
func (p *Pipeline) Skip(frames []byte, obs []float32, scratch *Scratch) {
	for i := range p.Sources {
		if s := &p.Sources[i]; s.Deflicker {
			s.prepare(frames[s.previous:][:s.frameSize()], obs, scratch)
		}
	}
}

// prepare fills in the planes of one observation.
func (s *Source) prepare(frame []byte, obs []float32, scratch *Scratch) {
	values := obs[s.At:][:s.Of.Size()]
	var bytes []byte
	switch s.Of.Kind {
	case env.KindImage:
		bytes = s.Of.Pixels(values)
	case env.KindFloats:
		low, high := s.Of.Bounds(0)
		bytes = quantize(room(&scratch.bytes, len(values)), values, low, high)
	}
	area := s.Height * s.Width
	for i, from := range s.Planes {
		plane := frame[i*area:][:area]
		if s.resizer != nil {
			plane = room(&scratch.plane, s.Axes.Height*s.Axes.Width)
		}
		switch {
		case bytes == nil:
			mark(plane, values[from.First:], from.Step, from.Class)
		case s.Grey:
			green, _ := s.Axes.Channel(0, 1)
			toGrey(plane, bytes[from.First:], from.Step, green)
		default:
			pick(plane, bytes[from.First:], from.Step)
		}
		if s.resizer != nil {
			s.resizer.resize(frame[i*area:][:area], plane, room(&scratch.sums, s.Axes.Width))
		}
	}
}

func room[T any](kept *[]T, n int) []T {
	*kept = slices.Grow((*kept)[:0], n)[:n]
	return *kept
}

func quantize(to []byte, values []float32, low, high float32) []byte {
	scale := 255 / (high - low)
	for i, v := range values {
		shade := float32((v - low) * scale) // the conversion keeps the sum below from being fused with it
		switch {
		case shade >= 255:
			to[i] = 255
		case shade > 0:
			to[i] = byte(shade + 0.5)
		default:
			to[i] = 0
		}
	}
	return to
}

func mark(plane []byte, values []float32, step int, class float32) {
	for i := range plane {
		shade := byte(0)
		if values[i*step] == class {
			shade = 255
		}
		plane[i] = shade
	}
}

func pick(plane, bytes []byte, step int) {
	if step == 1 {
		copy(plane, bytes)
		return
	}
	for i := range plane {
		plane[i] = bytes[i*step]
	}
}

// toGrey takes the step from pixel to pixel, and the gap from channel to channel.
func toGrey(plane, bytes []byte, step, gap int) {
	red, green, blue := bytes[:len(bytes)-2*gap], bytes[gap:], bytes[2*gap:]
	green, blue = green[:len(red)], blue[:len(red)]
	for i := range plane {
		at := i * step
		plane[i] = byte((77*uint32(red[at]) + 150*uint32(green[at]) + 29*uint32(blue[at]) + 128) >> 8)
	}
}
