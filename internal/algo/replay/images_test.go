package replay

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"reflect"
	"runtime"
	"testing"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
	"github.com/surefoot-rl/surefoot/internal/lib/safetensors"
	"github.com/surefoot-rl/surefoot/internal/lib/threadpool"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
)

// cameras is agents who each see a stack of frames of noise, which no compression shrinks.
// The rest of an observation is its life and age, from which its image can be made again.
type cameras struct {
	side, colours, stack, lifespan int
	// still means that each frame's first plane stays the same for a whole life.
	still bool

	lives, ages []int
	segment     trajectory.Segment
}

func (c *cameras) buffer(capacity int) *Buffer {
	s := schema.New(env.Group{
		Name: "g", Observation: []env.Field{env.Floats("when", 2)}, Action: []env.Head{env.Discrete("move", 2)},
	})
	s.Inputs.Images = []compute.Image{{Height: c.side, Width: c.side, Channels: c.colours * c.stack}}
	return New(s, capacity, false, threadpool.New(1, 0))
}

func (c *cameras) appendImage(to []byte, life, age int) []byte {
	for when := age - c.stack + 1; when <= age; when++ {
		for colour := range c.colours {
			noise := rand.NewPCG(uint64(life), uint64(when*c.colours+colour))
			if c.still && colour == 0 {
				noise.Seed(uint64(life), 0)
			}
			for range c.side * c.side / 8 {
				to = binary.LittleEndian.AppendUint64(to, noise.Uint64()*uint64(min(max(when+1, 0), 1))) // zeros before birth
			}
		}
	}
	return to
}

// feed has the agents take turns to add a segment of one or two steps.
func (c *cameras) feed(b *Buffer, agents, steps int) {
	for len(c.lives) < agents {
		c.lives, c.ages = append(c.lives, len(c.lives)), append(c.ages, 0)
	}
	for i, s := 0, &c.segment; steps > 0; i = (i + 1) % agents {
		life, end := c.lives[i], min(c.lifespan, c.ages[i]+1+steps%2)
		s.Clear()
		s.Life, s.Age, s.Ending = uint64(life), int64(c.ages[i]), env.Running
		s.Action, s.Reward = make([]float32, end-c.ages[i]), make([]float32, end-c.ages[i])
		c.ages[i] = end
		if end == c.lifespan {
			s.Ending = env.Truncated + env.Ending(life%2)
			c.lives[i], c.ages[i] = life+agents, 0
		}
		for row := range s.Rows() {
			age := int(s.Age) + row
			s.Obs, s.Mask = append(s.Obs, float32(life), float32(age)), append(s.Mask, 3)
			s.Image = c.appendImage(s.Image, life, age)
		}
		b.Add(s)
		steps -= s.Len()
	}
}

// check draws a batch, and compares each image with what its agent saw.
func (c *cameras) check(t *testing.T, b *Buffer) (batch Batch) {
	t.Helper()
	b.Sample(&batch, Draw{Rows: 100, Steps: 3, Gamma: 1}, rand.New(rand.NewPCG(3, 4)))
	for _, s := range []*trajectory.Segment{&batch.Segment, &batch.Next} {
		var want []byte
		for row := range 100 {
			want = c.appendImage(want, int(s.Obs[2*row]), int(s.Obs[2*row+1]))
		}
		if !bytes.Equal(s.Image, want) {
			t.Fatal("an image is not the one that its agent saw")
		}
	}
	return batch
}

func (s *planeStore) size() (bytes int) {
	for _, p := range s.pages {
		bytes += cap(p.bytes)
	}
	return bytes
}

func TestEachFrameIsKeptOnceHoweverItIsStacked(t *testing.T) {
	const capacity = 1000
	for name, c := range map[string]cameras{
		"grey":           {side: 84, colours: 1, stack: 4, lifespan: 50},
		"colour":         {side: 48, colours: 3, stack: 3, lifespan: 50},
		"unstacked":      {side: 48, colours: 3, stack: 1, lifespan: 7},
		"a still plane":  {side: 60, colours: 2, stack: 2, lifespan: 1e6, still: true},
		"a tiny picture": {side: 4, colours: 3, stack: 2, lifespan: 9},
	} {
		t.Run(name, func(t *testing.T) {
			b := c.buffer(capacity)
			if b.images.size() > 0 {
				t.Error("an empty buffer has taken memory")
			}
			for range 4 {
				c.feed(b, 9, capacity)
				c.check(t, b)
			}
			if got, frames := b.images.size(), capacity*c.colours*c.side*c.side; got > frames+2*minPageBytes {
				t.Errorf("%d bytes of frames take %d", frames, got)
			}
		})
	}
}

func TestACheckpointKeepsItsImagesWhileTheRingTurns(t *testing.T) {
	c := cameras{side: 84, colours: 1, stack: 4, lifespan: 50}
	b, file := c.buffer(400), safetensors.New("test", 1)
	c.feed(b, 5, 1000)
	want := c.check(t, b)
	if err := b.Export(file, ""); err != nil {
		t.Fatal(err)
	}
	saved := cameras{side: 84, colours: 1, stack: 4, lifespan: 50}
	saved.feed(saved.buffer(400), 5, 1000)
	c.feed(b, 5, 1000)
	var raw bytes.Buffer
	if err := file.Write(&raw); err != nil {
		t.Fatal(err)
	}
	file, err := safetensors.Parse(raw.Bytes(), "test", 1)
	restored := c.buffer(400)
	if err != nil || restored.Import(file, "") != nil || !reflect.DeepEqual(c.check(t, restored), want) {
		t.Fatalf("the restored buffer gives another batch (%v)", err)
	}
	saved.feed(restored, 5, 1000)
	if !bytes.Equal(c.check(t, restored).Image, c.check(t, b).Image) {
		t.Error("the restored buffer went on differently")
	}
	if got := restored.images.size(); got > 400*84*84+3*minPageBytes {
		t.Errorf("the restored buffer does not use its pages again: it takes %d bytes", got)
	}

	file.Drop("planes.1")
	if c.buffer(400).Import(file, "") == nil {
		t.Error("a checkpoint that lacks some images was accepted")
	}
}

// BenchmarkImages draws from 50,000 stacks of four 84 by 84 frames, and reports the heap that each step takes.
func BenchmarkImages(b *testing.B) {
	const steps = 50_000
	heap := func() float64 {
		var m runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&m)
		return float64(m.HeapInuse)
	}
	c, before := cameras{side: 84, colours: 1, stack: 4, lifespan: 1000}, heap()
	buffer, batch, rng := c.buffer(steps), &Batch{}, rand.New(rand.NewPCG(1, 2))
	c.feed(buffer, 16, steps*3/2)
	perStep := (heap() - before) / steps
	for b.Loop() {
		buffer.Sample(batch, Draw{Rows: 64, Steps: 3}, rng)
	}
	b.ReportMetric(perStep, "bytes/step")
}
