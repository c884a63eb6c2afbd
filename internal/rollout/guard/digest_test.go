package guard

import (
	"testing"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
)

func asked(fields ...env.Field) ([]env.Group, []*env.Agent) {
	g := env.Group{Observation: fields}
	size, _, _ := g.Sizes()
	a := &env.Agent{Asked: true, Reward: 1.5, Obs: make([]float32, size)}
	for i := range a.Obs {
		a.Obs[i] = float32(i) / 7
	}
	return []env.Group{g}, []*env.Agent{a}
}

// Reports of the first release hold such digests.
func TestTheDigestOfNumbersNeverChanges(t *testing.T) {
	short, long := Digest(asked(env.Floats("a", 3))), Digest(asked(env.Floats("a", 3), env.Floats("b", 40, 40)))
	if short != 4109472040 || long != 261392036 {
		t.Errorf("they are %d and %d", short, long)
	}
}

func TestTheDigestSeesEveryByte(t *testing.T) {
	groups, agents := asked(env.Floats("a"), env.Image("b", 20, 20, 3), env.Floats("c"))
	before, memory := Digest(groups, agents), Bits(agents[0].Obs)
	for i := range memory {
		memory[i]++
		if Digest(groups, agents) == before {
			t.Errorf("it misses byte %d", i)
		}
		memory[i]--
	}
}

func TestRangesKeepNothingForAPixel(t *testing.T) {
	groups, _ := asked(env.Floats("a", 2), env.Image("b", 210, 160, 3), env.Floats("c"))
	if r := NewRanges(schema.New(groups[0]), false, nil); len(r.inputs) != 3 || r.inputs[2].at != 2+210*160*3/4 {
		t.Errorf("they follow %d values", len(r.inputs))
	}
}

func BenchmarkDigestOfAFrame(b *testing.B) {
	groups, agents := asked(env.Image("screen", 210, 160, 3))
	for b.Loop() {
		Digest(groups, agents)
	}
}
