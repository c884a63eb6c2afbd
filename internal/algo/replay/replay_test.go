package replay

import (
	"bytes"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
	"github.com/surefoot-rl/surefoot/internal/lib/safetensors"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
)

var group = schema.New(env.Group{
	Name: "g", Action: []env.Head{env.Discrete("move", 9)},
	Observation: []env.Field{
		env.Floats("age"), env.Categories("life", 5000), env.Categories("small", 3).Within(-1, 1),
	},
})

const lifespan = 7

var draw = Draw{Rows: 500, Steps: 3, Gamma: 0.5, RewardLimit: 100, RewardScale: 1, Correction: 1}

// feed interleaves five agents. Odd lives terminate and even ones are truncated; step t pays t+1.
func feed(b *Buffer, rng *rand.Rand, segments int) {
	lives, ages := []int{0, 1, 2, 3, 4}, make([]int, 5)
	for range segments {
		i := rng.IntN(5)
		s := &trajectory.Segment{Life: uint64(lives[i]), Age: int64(ages[i])}
		end := min(lifespan, ages[i]+1+rng.IntN(3))
		if end == lifespan {
			s.Ending = env.Truncated + env.Ending(lives[i]%2)
		}
		for age := ages[i]; age <= end && (age < end || s.Ending != env.Terminated); age++ {
			s.Obs = append(s.Obs, float32(age), float32(lives[i]), float32(age%3-1))
			s.Mask = append(s.Mask, uint32(age+1))
			if age < end {
				s.Action = append(s.Action, float32(age))
				s.Reward = append(s.Reward, float32(age+1))
			}
		}
		b.Add(s)
		ages[i] = end
		if end == lifespan {
			lives[i], ages[i] = lives[i]+5, 0
		}
	}
}

func TestTransitionsFollowOneAgentAcrossSegmentsAndAroundTheRing(t *testing.T) {
	for _, prioritised := range []bool{false, true} {
		b, batch := New(group, 101, prioritised, nil), &Batch{}
		rng := rand.New(rand.NewPCG(1, 2))
		feed(b, rng, 700)
		b.Sample(batch, draw, rng)
		full := 0
		for n := range draw.Rows {
			obs, next := batch.Obs[3*n:][:3], batch.Next.Obs[3*n:][:3]
			age, steps := int(obs[0]), int(next[0]-obs[0])
			var sum float32
			discount := float32(math.Pow(0.5, float64(steps)))
			if int(obs[1])%2 == 1 && batch.Discount[n] == 0 {
				steps, discount = lifespan-age, 0
			}
			for k := range steps {
				sum += float32(age+k+1) / float32(int(1)<<k)
			}
			sameLife := steps >= 1 && steps <= 3 && next[1] == obs[1]
			intact := obs[2] == float32(age%3-1) && batch.Action[n] == obs[0] && batch.Next.Mask[n] == uint32(next[0]+1)
			if !sameLife || !intact || batch.Return[n] != sum || batch.Discount[n] != discount {
				t.Fatalf("from %v to %v: return %v, discount %v", obs, next, batch.Return[n], batch.Discount[n])
			}
			full += steps / 3
		}
		if full < draw.Rows/2 || b.Len() < 80 {
			t.Errorf("only %d returns have three steps, and 101 rows hold %d transitions", full, b.Len())
		}
	}
}

func TestPrioritiesSetHowOftenAndWeightsUndoIt(t *testing.T) {
	b, batch := New(group, 1000, true, nil), &Batch{}
	rng := rand.New(rand.NewPCG(1, 2))
	b.Add(&trajectory.Segment{
		Obs: make([]float32, 9), Mask: []uint32{1, 1, 1}, Action: []float32{0, 1}, Reward: []float32{0, 0},
	})
	b.UpdatePriorities(&Batch{indices: []int{0, 1}}, []float32{1 - minError, 32 - minError}) // priorities 1 and 8
	b.Sample(batch, Draw{Rows: 900, Steps: 1, Correction: 1}, rng)
	rare := slices.Index(batch.Action, 1)
	if rare < 99 || rare > 101 || batch.Weight[0] != 1 || math.Abs(float64(batch.Weight[899])-0.125) > 1e-6 {
		t.Errorf("the rare one was drawn %d times; the weights are %v and %v", rare, batch.Weight[0], batch.Weight[899])
	}
}

func TestACheckpointIsTheBufferAsItWasThoughTrainingWentOn(t *testing.T) {
	sample := func(b *Buffer) (batch Batch) {
		b.Sample(&batch, draw, rand.New(rand.NewPCG(3, 4)))
		return batch
	}
	b, file := New(group, 300, true, nil), safetensors.New("test", 1)
	rng := rand.New(rand.NewPCG(1, 2))
	feed(b, rng, 500)
	b.UpdatePriorities(&Batch{indices: sample(b).indices[:2]}, []float32{5, 9})
	want := sample(b)
	if err := b.Export(file, ""); err != nil {
		t.Fatal(err)
	}
	feed(b, rng, 100)
	var raw bytes.Buffer
	if err := file.Write(&raw); err != nil {
		t.Fatal(err)
	}
	file, err := safetensors.Parse(raw.Bytes(), "test", 1)
	restored := New(group, 300, true, nil)
	if err != nil || restored.Import(file, "") != nil || !reflect.DeepEqual(sample(restored), want) {
		t.Errorf("the restored buffer gives another batch (%v)", err)
	}
}

func TestACategoryTakesAByte(t *testing.T) {
	board := schema.New(env.Group{
		Name:        "g",
		Observation: []env.Field{env.Categories("pits", 12, 48)},
		Action:      []env.Head{env.Discrete("pit", 24)},
	})
	if size := RowBytes(board); size != 64 {
		t.Errorf("a row takes %d bytes", size)
	}
}
